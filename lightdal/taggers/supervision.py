"""Labelled and partly labelled sentences as training data."""

import logging
from collections.abc import Mapping, Sequence

from lightdal.corpus import Ints, Packed, Scheme, Sentence, TagSet
from lightdal.corpus.limits import check_labels
from lightdal.corpus.numbering import names_in_order
from lightdal.corpus.options import listed
from lightdal.errors import InputError

log = logging.getLogger(__name__)


def labelled(sentences: Sequence[Sentence], name: str, *, left_out: bool = True) -> list[Sentence]:
    """The sentences that have at least one tag."""
    kept = [sentence for sentence in sentences if any(sentence.tags or ())]
    if not kept:
        raise InputError(
            f"{name} has no tags. If they are in another column or key, name it with --tag-field."
        )
    if len(kept) < len(sentences):
        fate = "left out" if left_out else "used as unlabelled text"
        log.info("%s: %s sentences without tags %s", name, f"{len(sentences) - len(kept):,}", fate)
    return kept


def tagset_of(
    sentences: Sequence[Sentence], name: str, labels: Sequence[str] = (), scheme: Scheme = "iob2"
) -> TagSet:
    """The label set is `labels`, or else what the sentences use."""
    by_number = isinstance(labels, Mapping) and {0, "0"} & labels.keys()
    labels = names_in_order(labels) if by_number else listed(labels)
    tagset = TagSet.of((tag for sentence in sentences for tag in sentence.tags or ()), scheme)
    tags = [x for x in labels if x not in tagset.labels and (x == "O" or x[:2] in ("B-", "I-"))]
    if tags and tagset.scheme != "plain":
        raise InputError(f"labels are entity types, such as PER, and not tags, such as {tags[0]}")
    if labels:
        tagset = TagSet(tuple(labels), tagset.scheme)
    if not tagset.labels:
        raise InputError(f"{name} has no entities to learn from: every tag is O")
    check_labels(name, len(tagset.labels), "If these are not the tags, --tag-field says where.")
    return tagset


def codes_of(sentences: Sequence[Sentence], tagset: TagSet) -> Ints:
    """(tokens,) with -1 where the tag is not known."""
    codes = []
    for sentence in sentences:
        try:
            codes.append(tagset.encode(sentence.tags or [None] * len(sentence)))
        except InputError as error:
            raise InputError(
                f"{sentence.where or ' '.join(sentence.tokens[:8])}: {error}"
            ) from None
    return Packed.of(codes).values
