"""How much has been labelled, how good the tagger is, and whether to go on."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from lightdal.corpus import Floats
from lightdal.progress import track
from lightdal.project.learning.evaluation import BootstrapScore, Sample, judges
from lightdal.project.learning.forecast import forecast
from lightdal.project.learning.guide_scores import guides_of, scores_of
from lightdal.project.learning.model import Model
from lightdal.project.record.agreement import agreement
from lightdal.project.record.answers import EXPERT, GUIDE
from lightdal.project.record.ledger import Ledger
from lightdal.taggers import CRFTagger

FORMAT = 1
CURVE_POINTS = 8
FEWEST_ENTITIES = 20
FEWEST_OF_A_LABEL = 3
WORTHWHILE_GAIN = 0.02
"""In F1, for a doubling of the labels."""
NO_QUALITY: dict[str, Any] = {
    "f1": None,
    "by_type": {},
    "curve": [],
    "gain": None,
    "more_labels_pay": None,
    "forecast": None,
    "weakest": [],
}
VERDICTS = {
    True: "More labels still pay.",
    False: "More labels add little.",
    None: "The evaluation sample cannot tell yet whether more labels pay.",
}


def counts_of(ledger: Ledger) -> dict[str, Any]:
    """What needs no tagger."""
    text, labelled, standing = ledger.text, ledger.labelled, ledger.standing
    origins, entities, unchecked = Counter[str | None](), Counter[str](), Counter[str]()
    people: defaultdict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    for each in standing.values():
        origins.update(each.tally.origins)
        entities.update(each.tally.entities)
        unchecked.update(each.tally.unchecked)
        for name, seconds in each.tally.seconds.items():
            people[name or ""]["sentences"] += 1
            people[name or ""]["seconds"] += seconds
    return {
        "format": FORMAT,
        "sentences": int(text.active.sum()),
        "tokens": int(text.lengths @ text.active),
        "labelled_sentences": len(labelled),
        "partly_labelled_sentences": sum(not now.complete for now in labelled.values()),
        "read_tokens": int(text.lengths[list(labelled)].sum()),
        "expert_labels": origins[EXPERT],
        "guide_labels": origins[GUIDE],
        "entities": {label: entities[label] for label in ledger.tagset.labels},
        "unchecked": {
            label: unchecked[label] for label in ledger.tagset.labels if unchecked[label]
        },
        "out_sentences": len(ledger.out),
        "skipped_sentences": len(standing) - len(labelled),
        "disputed_sentences": sum(bool(each.disputed) for each in standing.values()),
        "flagged_sentences": len(ledger.notes),
        "evaluation_sentences": len(text.sample),
        "labelled_evaluation_sentences": len(judges(ledger)),
        "seconds": float(sum(person["seconds"] for person in people.values())),
        "annotators": {name: dict(person) for name, person in sorted(people.items())},
        "agreement": agreement(ledger),
    }


def score_of(model: Model, tagger: CRFTagger) -> dict[str, Any] | None:
    if not (sample := Sample.of(model.ledger)):
        return None
    judged = model.features.delivered(judges(model.ledger))
    return _score(sample.f1(tagger.predict(judged))[:, -1], sample.support.sum())


def quality_of(model: Model, tagger: CRFTagger) -> dict[str, Any]:
    ledger, numbers = model.ledger, model.examples.numbers.tolist()
    if not (sample := Sample.of(ledger)):
        return NO_QUALITY | {"guides": guides_of(model.panel)}
    judged, support = model.features.delivered(judges(ledger)), sample.support.sum()
    final, curve = sample.f1(tagger.predict(judged)), {}
    features = model.features.delivered(model.examples.numbers)
    counts = {len(numbers) * step // CURVE_POINTS for step in range(CURVE_POINTS)}
    counts -= {len(numbers)} if model.untrained.quick.pretrained else {0, len(numbers)}
    for count in track(sorted(counts), "Drawing the curve"):
        first = np.arange(count)
        earlier = model.delivered_after(model.examples.take(first), features.take(first))
        curve[count] = sample.f1(earlier.predict(judged))[:, -1]
    curve[len(numbers)] = final[:, -1]
    points = [_spent(ledger, numbers[:n]) | _score(draws, support) for n, draws in curve.items()]
    half, ahead = len(numbers) // 2, None
    gain = BootstrapScore.of(curve[len(numbers)] - curve[half]) if half else None
    if half and support >= FEWEST_ENTITIES:
        by_tokens = {p["tokens"]: x for p, x in zip(points, curve.values(), strict=True)}
        doubled = {key: 2 * points[-1][key] for key in ("sentences", "tokens")}
        ahead = doubled | _score(forecast(by_tokens), support)
    labels = enumerate(ledger.tagset.labels)
    by_type = {label: _score(final[:, i], sample.support[i]) for i, label in labels}
    return {
        "f1": _score(final[:, -1], support),
        "by_type": by_type,
        "curve": points,
        "gain": gain and gain._asdict(),
        "more_labels_pay": _verdict(gain) if support >= FEWEST_ENTITIES else None,
        "forecast": ahead,
        "weakest": _weakest(by_type, float(final[0, -1])),
        "guides": scores_of(model, tagger),
    }


def advice_on(status: dict[str, Any]) -> str:
    if status["f1"] is None:
        reason = "has no labelled entity yet" if status["evaluation_sentences"] else "is empty"
        said = [f"There is no score: the evaluation sample {reason}."]
    else:
        said = [VERDICTS[status["more_labels_pay"]]]
    if ahead := status["forecast"]:
        score, low, high = (f"{100 * ahead[key]:.0f}" for key in ("score", "low", "high"))
        said.append(f"With twice the labels, expect an F1 of about {score} ({low} to {high}).")
    if status["weakest"]:
        said.append(f"Weakest: {', '.join(status['weakest'])}.")
    for label, count in status["unchecked"].items():
        said.append(f"{count:,} sentences were answered before {label} was added: review them.")
    if status["disputed_sentences"]:
        said.append(f"{status['disputed_sentences']:,} sentences are disputed: review them.")
    return " ".join(said)


def _spent(ledger: Ledger, numbers: list[int]) -> dict[str, Any]:
    tallies = [ledger.standing[number].tally for number in numbers]
    return {
        "sentences": len(numbers),
        "tokens": int(ledger.text.lengths[numbers].sum()),
        "queries": sum(tally.origins[EXPERT] for tally in tallies),
        "seconds": float(sum(sum(tally.seconds.values()) for tally in tallies)),
    }


def _score(draws: Floats, support: int) -> dict[str, Any]:
    """A type that the sample lacks has no score. The interval always holds the score."""
    if not support:
        return {"score": None, "low": None, "high": None, "support": 0}
    score, low, high = BootstrapScore.of(draws)
    return {
        "score": score,
        "low": min(low, score),
        "high": max(high, score),
        "support": int(support),
    }


def _weakest(by_type: dict[str, dict[str, Any]], overall: float) -> list[str]:
    """Up to three labels that score below the whole, worst first."""
    judged = {
        label: x["score"] for label, x in by_type.items() if x["support"] >= FEWEST_OF_A_LABEL
    }
    return sorted((label for label in judged if judged[label] < overall), key=judged.__getitem__)[
        :3
    ]


def _verdict(gain: BootstrapScore | None) -> bool | None:
    """None while the sample cannot tell."""
    if gain is not None and gain.high < WORTHWHILE_GAIN:
        return False
    return True if gain is not None and gain.low > 0 else None
