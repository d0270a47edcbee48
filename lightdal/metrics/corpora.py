"""Scoring one corpus's tags against another's."""

import logging
from dataclasses import replace

from lightdal.corpus import Corpus, Sentence
from lightdal.corpus.limits import brief
from lightdal.errors import InputError
from lightdal.metrics.summary import Summary, scheme_of, summarise

log = logging.getLogger(__name__)
SAME_TEXT = "Both must hold the same tokens, in the same sentences and the same order."


def score_corpus(gold: Corpus, predicted: Corpus, *, strict: bool = False) -> Summary:
    """Tokens whose gold tag is unknown are skipped."""
    _require_same_text(gold, predicted)
    ours, theirs = scored_tags(gold, predicted)
    if not (scored := sum(map(len, ours))):
        raise InputError(f"{gold.name} has no tags. If it should, --tag-field says where they are.")
    if skipped := sum(map(len, gold)) - scored:
        log.info("%s: %s tokens have no gold tag, and are not scored", gold.name, f"{skipped:,}")

    summary = summarise(ours, theirs, strict=strict)
    scores = summary.by_type.values()
    if not summary.token_f1 and any(not score.support for score in scores):
        log.warning("No predicted label is right. Are these the right tags (--tag-field)?")
    if summary.metric == "accuracy":
        return summary
    if gold.name != predicted.name and scheme_of(ours) != scheme_of(theirs):
        # Right tags in another scheme are spelled differently, so compare both as IOB2.
        as_iob2 = scored_tags(Corpus(list(gold)), Corpus(list(predicted)))
        return replace(summary, accuracy=summarise(*as_iob2).accuracy)
    return summary


def _require_same_text(gold: Corpus, predicted: Corpus) -> None:
    for ours, theirs in zip(gold, predicted, strict=False):
        if ours.tokens != theirs.tokens:
            pairs = zip([*ours.tokens, None], [*theirs.tokens, None], strict=False)
            place = next(i for i, (one, other) in enumerate(pairs) if one != other)
            raise InputError(
                f"the texts differ at token {place + 1} of a sentence: {_at(ours, place)}, "
                f"but {_at(theirs, place)}. {SAME_TEXT}"
            )
    if len(gold) != len(predicted):
        shorter, longer = sorted((gold, predicted), key=len)
        raise InputError(
            f"{gold.name} has {len(gold):,} sentences, but {predicted.name} has "
            f"{len(predicted):,}: {longer[len(shorter)].where or 'the next'} has no partner. "
            f"{SAME_TEXT}"
        )


def _at(sentence: Sentence, place: int) -> str:
    found = f"has {brief(sentence.tokens[place])}" if place < len(sentence) else "has ended"
    return f"the one at {sentence.where} {found}" if sentence.where else f"one {found}"


def scored_tags(gold: Corpus, predicted: Corpus) -> tuple[list[list[str]], list[list[str]]]:
    ours, theirs = [], []
    for sentence, tagged in zip(gold, predicted, strict=True):
        pairs = zip(sentence.tags or (), tagged.tags or [None] * len(tagged), strict=False)
        known = [(tag, guess) for tag, guess in pairs if tag is not None]
        ours.append([tag for tag, _ in known])
        theirs.append([guess for _, guess in known if guess is not None])
        if len(theirs[-1]) < len(known):
            raise InputError(
                f"{tagged.where or predicted.name}: this sentence lacks predicted tags. "
                "If the file has them, --predicted-field says where."
            )
    return ours, theirs
