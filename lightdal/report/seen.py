"""Finding the names that a tagger learned from."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from lightdal.corpus.folders import SPLITS, entries, split_of
from lightdal.corpus.names import on_disk
from lightdal.corpus.options import Options
from lightdal.corpus.read import open_corpus
from lightdal.errors import InputError
from lightdal.metrics.names import name_keys
from lightdal.taggers import TextTagger

log = logging.getLogger(__name__)
SPLIT_WORD = re.compile("|".join(SPLITS.values()), re.I)


class Seen(NamedTuple):
    """The training names' `name_key`s, and a phrase for where they come from."""

    keys: frozenset[int]
    source: str


def seen_by(tagger: TextTagger, name: str) -> Seen | None:
    if tagger.training is None:
        return None
    return Seen(frozenset(tagger.training.names.tolist()), f"the text that {name} learned from")


def seen_in(name: str, options: Options) -> Seen:
    corpus = open_corpus(name, options)
    corpus = corpus.train if corpus.splits else corpus
    if not len(keys := name_keys(corpus)):
        raise InputError(f"{corpus.name} has no labelled names, so no tagger learned from it")
    return Seen(frozenset(keys.tolist()), corpus.name)


def seen_with(gold: str, options: Options) -> Seen | None:
    """In the train split that belongs with the gold text, if there is one."""
    try:
        if (path := on_disk(gold)) and path.is_file():
            return next((seen_in(str(train), options) for train in _namesakes(path)), None)
        return seen_in(gold, options) if "train" in open_corpus(gold, options).splits else None
    except InputError as error:  # Nobody asked for that file, so it must not cost the report.
        log.warning("The training names stay unknown: %s", error)
        return None


def _namesakes(path: Path) -> list[Path]:
    """As `eng.train` is of `eng.testb`."""
    if split_of(path.name) not in ("dev", "test"):
        return []
    trains = (other for other in entries(path.parent) if split_of(other.name) == "train")
    return [x for x in trains if SPLIT_WORD.sub("", x.name) == SPLIT_WORD.sub("", path.name)]
