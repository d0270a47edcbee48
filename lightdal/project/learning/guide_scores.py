"""Each guide's precision and recall on the evaluation sample, beside the tagger's."""

from typing import Any

import numpy as np

from lightdal.corpus import Ints, Packed
from lightdal.guided.distilling import Distilled
from lightdal.leaqi.guides.advice import alone
from lightdal.leaqi.guides.chat import OUTCOMES
from lightdal.metrics.scorer import Scorer, f1
from lightdal.project.learning.evaluation import judges
from lightdal.project.learning.model import Model
from lightdal.project.record.guides import guide_tags
from lightdal.project.record.panel import Panel
from lightdal.taggers import CRFTagger

UNSCORED: dict[str, Any] = {
    "judged": 0,
    "precision": None,
    "recall": None,
    "f1": None,
    "by_type": {},
}


def guides_of(panel: Panel) -> list[dict[str, Any]]:
    """What needs no tagger and no answer."""
    rows = []
    for member in panel.members:
        row = {"name": member.name, "kind": "guide", "sentences": len(member.advice.answered)}
        row |= {"abstains_on": list(member.advice.lacking), **UNSCORED}
        if chat := member.about.get("chat"):
            outcomes = {key.replace(" ", "_"): member.counts[key] for key in OUTCOMES}
            row["requests"] = {
                "cap": chat["requests"],
                "made": member.counts["requests"],
                **outcomes,
            }
        rows.append(row)
    return rows


def scores_of(model: Model, tagger: CRFTagger) -> list[dict[str, Any]]:
    """A guide is judged on the sentences that it answered, and the taggers on all."""
    ledger, rows = model.ledger, guides_of(model.panel)
    if not len(numbers := judges(ledger)):
        return rows
    for row, advice in zip(rows, model.panel.on(numbers), strict=True):
        if len(ids := advice.answered):
            row |= _scores(model, numbers[ids], alone([advice.take(ids)]))
    if names := guide_tags(model.store, ledger, model.store.words(numbers)):
        codes = np.concatenate([ledger.tagset.encode(tags) for tags in names]).clip(0)
        rows.append({"name": "gazetteer", "kind": "guide"} | _scores(model, numbers, codes))
    if not rows:
        return rows
    judged = model.text(numbers, model.features.delivered(numbers))
    lattices = {"tagger": tagger.predict(judged.features)}
    if isinstance(tagger, Distilled):
        lattices["tagger with its guides"] = tagger.teacher.lattice(judged)
    return rows + [
        {"name": name, "kind": "tagger"} | _scores(model, numbers, lattice.best_tags())
        for name, lattice in lattices.items()
    ]


def _scores(model: Model, numbers: Ints, codes: Ints) -> dict[str, Any]:
    """A sentence judges only the labels that it was checked for."""
    tagset, given = model.ledger.tagset, [model.ledger.labelled[n] for n in numbers.tolist()]
    gold = Packed.of([tagset.encode(now.tags) for now in given])
    checked = np.array([[x not in now.unchecked for x in tagset.labels] for now in given])
    counts = np.array(Scorer(gold, tagset).counts(codes, per_sentence=True))
    by_label = (counts * checked).sum(1).T.tolist()
    by_type = {label: _ratios(*own) for label, own in zip(tagset.labels, by_label, strict=True)}
    return {"judged": len(numbers), **_ratios(*np.sum(by_label, 0).tolist()), "by_type": by_type}


def _ratios(correct: int, found: int, gold: int) -> dict[str, float | None]:
    return {
        "precision": correct / found if found else None,
        "recall": correct / gold if gold else None,
        "f1": f1(correct, found, gold) if found + gold else None,
        "support": gold,
    }
