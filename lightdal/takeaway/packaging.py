"""A `best` tagger as a folder that stock transformers loads."""

import json
import logging
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.numpy

from lightdal.corpus.limits import typed
from lightdal.encoders.hub import fetching
from lightdal.errors import InputError, require_choice
from lightdal.storage import PathLike, file_digest, fingerprint, output_folder
from lightdal.taggers import TextTagger, load_tagger
from lightdal.taggers.own_encoder import is_fine_tuned, require_tunable
from lightdal.takeaway.card import card
from lightdal.takeaway.digest import Digest

log = logging.getLogger(__name__)
FILES = ("config.json", "README.md", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
MARK = "lightdal_files"
"""In the config: a fingerprint of the files, by which an untouched earlier package is known."""
MOST_ENTITY_TYPES, MOST_TAGS = 64, 200
"""The model's width grows with the tags, and its layers' with the square of the entity types."""


def package(tagger: PathLike | TextTagger, out: PathLike, *, format: str = "transformers") -> Path:
    """Write a `best` tagger, saved or loaded, for `AutoModelForTokenClassification` in `out`.

    An unchanged earlier package there is replaced, and no other file is.
    """
    require_choice("format", format, ["transformers"])
    loaded, out = tagger if isinstance(tagger, TextTagger) else load_tagger(tagger), Path(out)
    named = "this one" if loaded is tagger else tagger
    if is_fine_tuned(loaded.encoder) and (reason := obstacle(loaded)):
        raise InputError(f"{named} cannot be packaged: {reason}")
    if not (digest := Digest.of(loaded)):
        raise InputError(
            "only a tagger that lightdal 0.2 or later trained at the effort best can be packaged, "
            f"and {named} is none. Run\n"
            "  lightdal train FILE --effort best --out DIR\n"
            "with its labelled text or its project as FILE, and then\n"
            f"  lightdal package --tagger DIR --format {format} --out {typed(out)}\n"
            'Any tagger works in spaCy: nlp.add_pipe("lightdal", config={"tagger": DIR})'
        )
    _require_room(out)
    with TemporaryDirectory(prefix=".", dir=output_folder(out)) as draft:
        _write(loaded, digest, Path(draft))
        for name in FILES:
            Path(draft, name).replace(out / name)
    log.info("Saved the model in %s. Its README.md says how to use it.", out)
    return out


def obstacle(tagger: TextTagger) -> str | None:
    """What keeps a fine-tuned tagger from being packaged, if anything does."""
    from transformers import AutoConfig

    from lightdal.takeaway.encoder_weights import KINDS, is_supported

    most = MOST_TAGS if tagger.head.tagset.scheme == "plain" else MOST_ENTITY_TYPES
    if len(tagger.labels) > most:
        return f"it has {len(tagger.labels)} labels, and the limit is {most}"
    with fetching(home := require_tunable(tagger.encoder).model):
        config = AutoConfig.from_pretrained(home, trust_remote_code=False)
    if not is_supported(config):
        return (
            f"its encoder is of the type {config.model_type}. Train it again with an --encoder "
            f"that uses GELU, has embeddings of its full width, and is one of {', '.join(KINDS)}."
        )
    return None


def _require_room(out: Path) -> None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        config = json.loads((out / "config.json").read_bytes())
        if config[MARK] == _mark(config, out):
            return
    if taken := [name for name in FILES if (out / name).exists()]:
        raise InputError(
            f"{out} has files that would be lost ({', '.join(taken)}): "
            "move them, or name another folder"
        )


def _mark(config: dict[str, object], folder: Path) -> str:
    return fingerprint([config | {MARK: None}, *(file_digest(folder / x) for x in FILES[1:])])


def _write(tagger: TextTagger, digest: Digest, folder: Path) -> None:
    from transformers import DebertaV2Config

    from lightdal.encoders.word_model import longest_window
    from lightdal.takeaway import program
    from lightdal.takeaway.assembly import Assembly
    from lightdal.takeaway.circuit import Circuit
    from lightdal.takeaway.encoder_weights import EncoderWeights

    assert tagger.good
    words, tagset = require_tunable(tagger.encoder).load(), tagger.head.tagset
    encoder, tokenizer = EncoderWeights.of(words), words.tokenizer
    circuit = Circuit(encoder.depth, encoder.width)
    logits = program.logits(
        circuit, digest, tagger.good.model, tagset, tokenizer, encoder.head_size
    )
    assembly = Assembly(encoder, circuit, logits)
    safetensors.numpy.save_file(assembly.weights(), folder / "model.safetensors", {"format": "pt"})

    tokenizer.model_max_length = longest_window(words.model.config, tokenizer)
    tokenizer.save_pretrained(folder)
    text = card(tagger, encoder.depth, assembly.layers, tokenizer.model_max_length)
    (folder / "README.md").write_text(text, encoding="utf-8")
    names = program.label_names(tagset)
    DebertaV2Config.from_dict(
        assembly.config()
        | {
            "architectures": ["DebertaV2ForTokenClassification"],
            "dtype": "float32",
            "pad_token_id": tokenizer.pad_token_id,
            "id2label": dict(enumerate(names)),
            "label2id": {name: code for code, name in enumerate(names)},
        }
    ).save_pretrained(folder)
    config = json.loads((path := folder / "config.json").read_bytes())
    path.write_text(json.dumps(config | {MARK: _mark(config, folder)}, indent=2) + "\n")
    shutil.copymode(path, folder / "model.safetensors")  # It was left for its owner alone.
