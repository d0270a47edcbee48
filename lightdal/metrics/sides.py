"""Reading the gold and the predicted side of a score, with their tags as written."""

from dataclasses import replace

from lightdal.corpus.corpus import Corpus
from lightdal.corpus.names import find
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.corpus.read import open_corpus
from lightdal.corpus.recognition import has_two_tag_columns
from lightdal.corpus.schemes import is_entity_tag
from lightdal.corpus.source import Source
from lightdal.errors import InputError

ONE_FILE = (
    "One file needs rows of a token, its gold tag and its predicted tag, or --tag-field and "
    "--predicted-field. Otherwise name two: lightdal score GOLD PREDICTED"
)


def two_files(
    gold: str, predicted: str, options: Options, predicted_field: str | None
) -> tuple[Corpus, Corpus]:
    theirs = replace(options, tag_field=predicted_field or options.tag_field, predictions=True)
    return read_side(gold, options), read_side(predicted, theirs)


def one_file(name: str, options: Options, predicted_field: str | None) -> tuple[Corpus, Corpus]:
    """Unless the fields are named, they are the last two columns."""
    if not (path := find(name)) or not path.is_file():
        raise InputError(f"{name} is a corpus, a folder or a pipe, not a file. {ONE_FILE}")
    # Naming a column makes any text columns, so first see whether it looks like them.
    guessed = options.tag_field is None
    if guessed and not has_two_tag_columns(Source(path, options, Notes(), path)):
        raise InputError(f"{name} does not have two columns of tags. {ONE_FILE}")
    ours = replace(options, tag_field=options.tag_field or "-2")
    gold, predicted = two_files(name, name, ours, predicted_field or "-1")
    labels = _labels(gold), _labels(predicted)
    if guessed and all(labels) and set.isdisjoint(*labels):
        raise InputError(f"the last two columns of {name} have no label in common. {ONE_FILE}")
    return gold, predicted


def read_side(name: str, options: Options) -> Corpus:
    corpus = open_corpus(name, replace(options, repair=False))
    return corpus.test if corpus.splits else corpus


def _labels(corpus: Corpus) -> set[str]:
    tags = {tag for sentence in corpus for tag in sentence.tags or () if tag and tag != "O"}
    return {tag[2:] if is_entity_tag(tag) else tag for tag in tags}
