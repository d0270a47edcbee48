"""The tagger in a project's folder, which is renewed whenever it is behind, lost or changed."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from lightdal.errors import InputError
from lightdal.guided.distilling import Distilled
from lightdal.guided.saved import FILES as GUIDED
from lightdal.guided.saved import remove_guided, save_guided, saved_corrector
from lightdal.project.learning.appraising import Appraisals, basis_of
from lightdal.project.learning.model import Heads, Model
from lightdal.project.record.files import digest
from lightdal.project.record.folder import TAGGER, write_lock
from lightdal.storage import open_model, read_json, save_model, section, write_json
from lightdal.taggers import CRFTagger
from lightdal.taggers.text import FORMAT, record_of, weights_of

STAMP = "stamp.json"
"""Ties each file of the tagger to what it was made from. A count of answers would not do: a
restored backup or another project can reach the same count with other labels."""


def saved_heads(model: Model) -> Heads | None:
    """If they are this model's."""
    folder = model.store.folder / TAGGER
    with suppress(InputError), open_model(folder, "tagger", FORMAT) as (_, arrays):
        if _stamp(model).items() <= _stamped(folder).items():

            def like(untrained: CRFTagger, name: str) -> CRFTagger:
                settings, weights = untrained.state()[0], section(name, arrays)
                return CRFTagger.restored(
                    untrained.tagset, len(weights["weights"]), settings, weights
                )

            quick, good = model.untrained
            heads = Heads(like(quick, "head"), good and like(good, "good"))
            if not model.panel:
                return heads
            both = Distilled(heads.delivered, saved_corrector(folder, good or quick))
            return heads._replace(good=both) if good else Heads(both, None)
    return None


def is_saved(model: Model) -> bool:
    """With the score and the calibration, which answers to the evaluation sample change too."""
    stamp = _stamped(model.store.folder / TAGGER)
    return stamp.get("appraisal") == basis_of(model) and saved_heads(model) is not None


def save(model: Model, heads: Heads, found: Appraisals) -> None:
    folder, start = model.store.folder / TAGGER, model.features.start
    with write_lock(model.store.folder):
        for draft in folder.glob(".????????.*"):  # What killed commands left.
            draft.unlink()
        if _stamped(folder).get("settings") != _stamp(model)["settings"]:
            model.for_text(heads).with_appraisal(found.standalone).save(folder)
        else:  # This spares the encoder.
            old, (record, names) = read_json(folder / "tagger.json", FORMAT), record_of(*found[0])
            settings = {key: x for key, x in old.items() if key != "calibration"} | record
            settings["tags"], arrays = asdict(heads[0].tagset), start.arrays() | weights_of(*heads)
            save_model(folder, "tagger", FORMAT, settings, arrays | names)
        if isinstance(tagger := heads.delivered, Distilled):
            recipe = read_json(folder / "tagger.json", FORMAT)["recipe"]
            save_guided(
                folder, recipe, tagger.teacher, found.guided, model.panel.advice, _notes(model)
            )
        else:
            remove_guided(folder)
        write_json(folder / STAMP, _stamp(model) | {"appraisal": basis_of(model)})


def _notes(model: Model) -> dict[str, dict[str, object]]:
    """What `tag --guide` needs in order to hear each guide as the project did."""
    labels = model.ledger.labels
    return {
        each.name: {"spellings": each.spellings(labels), "descriptions": each.descriptions(labels)}
        for each in model.panel.members
    }


def _stamped(folder: Path) -> dict[str, object]:
    try:
        return read_json(folder / STAMP, 1)
    except InputError:
        return {}


def _stamp(model: Model) -> dict[str, object]:
    folder = model.store.folder / TAGGER
    guided = [*(digest(folder / name) for name in GUIDED), _notes(model)] if model.panel else []
    return {
        "format": 1,
        "settings": [model.features.start.name, digest(folder / "tagger.json")],
        "weights": [model.identity, digest(folder / "tagger.safetensors")],
    } | ({"guided": guided} if guided else {})
