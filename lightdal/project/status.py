"""How much has been labelled, how good the tagger is, and whether to go on."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from lightdal.corpus import Floats, Ints, Packed
from lightdal.corpus.sentence import runs
from lightdal.progress import track
from lightdal.project.evaluation import BootstrapScore, Sample, judges
from lightdal.project.labels import EXPERT, GUIDE, Labels
from lightdal.project.model import Model
from lightdal.taggers import Tagger

FORMAT = 1
CURVE_POINTS = 8
FEWEST_ENTITIES = 20
WORTHWHILE_GAIN = 0.02
"""In F1, for a doubling of the labels."""


def status_of(model: Model) -> dict[str, Any]:
    store, tagger = model.store, model.current()
    labels, sample = store.labels(), store.sample.tolist()
    current = labels.current
    origins = Counter(origin for now in current.values() for origin in now.origins)
    entities = Counter(kind for now in current.values() for *_, kind in runs(now.tags))
    gold = judges(store, labels)
    return {
        "format": FORMAT,
        "sentences": len(store.lengths),
        "tokens": int(store.lengths.sum()),
        "labelled_sentences": len(current),
        "partly_labelled_sentences": sum(not now.complete for now in current.values()),
        "read_tokens": int(store.lengths[list(current)].sum()),
        "expert_labels": origins[EXPERT],
        "guide_labels": origins[GUIDE],
        "entities": {label: entities[label] for label in store.tagset.labels},
        "out_sentences": len(store.out(labels)),
        "skipped_sentences": len(labels.answers) - len(current),
        "disputed_sentences": sum(map(labels.disputed, current)),
        "evaluation_sentences": len(sample),
        "labelled_evaluation_sentences": len(gold),
        **_quality(model, tagger, labels, gold),
    }


def _quality(model: Model, tagger: Tagger, labels: Labels, gold: dict[int, Ints]) -> dict[str, Any]:
    tagset = model.store.tagset
    if not any(codes.any() for codes in gold.values()):
        return {"f1": None, "by_type": {}, "curve": [], "gain": None, "more_labels_pay": None}
    sample = Sample(list(gold.values()), tagset)
    judged = model.delivered_features(np.array(list(gold)))
    final = sample.f1(tagger.predict(judged))
    numbers = list(examples := model.examples(labels))
    curve = {n: sample.f1(each.predict(judged))[:, -1] for n, each in _earlier(model, examples)}
    curve[len(numbers)] = final[:, -1]
    half = len(numbers) // 2
    gain = BootstrapScore.of(curve[len(numbers)] - curve[half]) if half else None
    return {
        "f1": _score(final[:, -1], sample.support.sum()),
        "by_type": {
            label: _score(final[:, i], sample.support[i]) for i, label in enumerate(tagset.labels)
        },
        "curve": [
            {
                "sentences": count,
                "tokens": int(model.store.lengths[numbers[:count]].sum()),
                "queries": sum(labels.current[n].origins.count(EXPERT) for n in numbers[:count]),
                **_score(draws, sample.support.sum()),
            }
            for count, draws in curve.items()
        ],
        "gain": gain and gain._asdict(),
        "more_labels_pay": _verdict(gain) if sample.support.sum() >= FEWEST_ENTITIES else None,
    }


def _earlier(model: Model, examples: dict[int, Ints]) -> Iterator[tuple[int, Tagger]]:
    """The taggers of the first eighth, quarter, ... of the labels, with how many sentences."""
    features = model.delivered_features(np.array(list(examples), int))
    tags = Packed.of(list(examples.values()))
    counts = sorted({len(tags) * step // CURVE_POINTS for step in range(CURVE_POINTS)})
    for count in track(counts if model.untrained.pretrained else counts[1:], "Drawing the curve"):
        first = np.arange(count)
        yield count, model.delivered(features.take(first), tags.take(first).values)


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


def _verdict(gain: BootstrapScore | None) -> bool | None:
    """None while the sample cannot tell."""
    if gain is not None and gain.high < WORTHWHILE_GAIN:
        return False
    return True if gain is not None and gain.low > 0 else None
