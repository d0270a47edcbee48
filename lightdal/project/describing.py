"""What the commands say of a project's text and of a batch."""

import logging

from lightdal.active import Unit
from lightdal.corpus.limits import LONG_SENTENCE
from lightdal.project.learning.offers import Offer
from lightdal.project.record.texts import Texts
from lightdal.project.workspace import Workspace
from lightdal.screen import counted

log = logging.getLogger(__name__)
NOT_IMPORTED = "The labels in the texts were not imported: `lightdal teach` does that."


def describe_text(space: Workspace, given: Texts) -> None:
    counts = space.counts()
    log.info(
        "%s has %s and %s, and %s set aside for evaluation.\nIts labels are %s.",
        space.folder.name,
        *(counted(counts[f"{unit}s"], unit) for unit in ("sentence", "token")),
        counted(counts["evaluation_sentences"], "sentence"),
        ", ".join(map(repr, space.ledger.tagset.labels)),
    )
    if (share := space.encoded) < 1:
        log.info("%.0f%% is encoded. select, annotate and serve encode as they go.", 100 * share)
    if any(sentence.tags for sentence in given.sentences):
        log.info(NOT_IMPORTED)


def describe_batch(batch: list[Offer], budget: int, unit: Unit, place: str, busy: int) -> None:
    lengths, reasons = [len(offer.sentence) for offer in batch], [offer.reason for offer in batch]
    log.info(
        "Wrote %s sentences (%s tokens) to %s; %s are from the evaluation sample",
        *(f"{len(batch):,}", f"{sum(lengths):,}", place, reasons.count("evaluation")),
    )
    if shared := reasons.count("overlap"):
        log.info("Another person has %s of them too, so those come without suggestions.", shared)
    if max(lengths, default=0) > LONG_SENTENCE:
        log.warning(
            "One of them has %s tokens. A budget in tokens (--unit tokens) passes over such.",
            f"{max(lengths):,}",
        )
    if spare := budget - (sum(lengths) if unit == "tokens" else len(batch)):
        log.info("No other sentence is left that fits the last %s %s.", f"{spare:,}", unit)
    if busy:
        log.info("Still out or held from earlier: %s. --release puts them back.", f"{busy:,}")
