"""The views of a project that need its taggers. The slow ones are kept until answers change."""

from collections.abc import Callable
from typing import Any

from lightdal.project.learning import review, status
from lightdal.project.learning.guide_scores import guides_of
from lightdal.project.learning.offers import suggestions
from lightdal.project.learning.review import Record
from lightdal.project.learning.suspects import Suspicion, suspicions
from lightdal.project.loaded import Loaded


def quality(space: Loaded) -> dict[str, Any]:
    quality = status.NO_QUALITY | {"guides": guides_of(space.panel(space.ledger))}
    if space.ledger.labelled:
        model = space.model()
        judged = [model.ledger.standing.get(n) for n in model.ledger.text.sample.tolist()]
        quality = space.once(
            "quality",
            (model.identity, judged, model.panel),
            lambda: status.quality_of(model, space.heads(model).delivered),
        )
    return quality


def listed(
    space: Loaded, query: review.Query, budget: int | None, *, suspect: bool
) -> list[Record]:
    ledger = space.ledger
    reasons = query.reasons(space.store, ledger, lambda: _likely_holders(space, str(query.label)))
    if suspect and reasons:
        ranked = sorted(_suspicions(space).items(), key=lambda pair: -pair[1].score)
        reasons = {number: x.reason for number, x in ranked if number in reasons}
    found = review.records(space.store, ledger, list(reasons)[:budget])
    found = [record._replace(reason=record.reason or reasons[record.number]) for record in found]
    return suggested(space, found, lambda record: query.label in record.unchecked)


def suggested(
    space: Loaded, records: list[Record], wants: Callable[[Record], bool]
) -> list[Record]:
    if not (wanted := [r.number for r in records if wants(r) and not r.for_evaluation]):
        return records
    model = space.model()
    found = dict(zip(wanted, suggestions(model, space.tagger(model), wanted), strict=True))
    return [
        r._replace(suggestion=found[r.number].tags) if r.number in found else r for r in records
    ]


def _likely_holders(space: Loaded, label: str) -> dict[int, float]:
    model = space.model()
    return review.likely_holders(model, space.tagger(model) or model.untrained.delivered, [label])


def _suspicions(space: Loaded) -> dict[int, Suspicion]:
    model = space.model()
    key = model.basis, list(model.ledger.standing.values())
    return space.once("suspicions", key, lambda: suspicions(model))
