"""A tagger for the batches of a table, as Ray Data's `map_batches` hands them out."""

from typing import Any

from lightdal.corpus import Sentence
from lightdal.corpus.limits import brief
from lightdal.corpus.options import Options
from lightdal.errors import InputError, require_range
from lightdal.storage import PathLike
from lightdal.taggers.text import load_tagger
from lightdal.taggers.using import gathered, sentences_of


class BatchTagger:
    """Give this class to `map_batches`, and each worker loads the tagger once.

    A batch comes back as an Arrow table with two more columns. `entities` has what
    `load_tagger(...).entities` gives. For a row that cannot be tagged it is null, and
    `tagging_error` says why. Columns that already have these names are replaced.

    Args:
        tagger: A saved tagger's folder, which every worker must be able to read, or `shipped`.
        column: The one that holds the text.
        min_confidence: Entities that are less sure are left out.
        language: A code such as `de`: whose abbreviations and sentence ends apply.
        encoder: Where the tagger's encoder is, if it has moved.
    """

    def __init__(
        self,
        tagger: PathLike,
        column: str = "text",
        *,
        min_confidence: float = 0.0,
        language: str | None = None,
        encoder: str | None = None,
    ) -> None:
        require_range("min_confidence", min_confidence, 0, 1)
        self._column, self._least = column, min_confidence
        self._options, self._tagger = Options.of(language=language), load_tagger(tagger, encoder)

    def __call__(self, batch: Any) -> Any:
        """`batch` is an Arrow table, a data frame or a dictionary of columns."""
        import pyarrow

        try:
            table = pyarrow.table(batch)
        except pyarrow.ArrowException as error:
            raise InputError(
                f"a column of this batch has no Arrow type ({error}): give each column one type, "
                'and give map_batches batch_format="pyarrow"'
            ) from None
        if self._column not in table.column_names:
            raise InputError(f"no column {brief(self._column)} in {brief(table.column_names)}")
        documents: list[list[Sentence]] = []
        errors: list[str | None] = []
        for cell in table[self._column].to_pylist():
            try:
                documents.append(sentences_of(cell, self._column, self._options))
                errors.append(None)
            except InputError as error:
                documents.append([])
                errors.append(str(error))
        tagged = self._tagger.scored([each for document in documents for each in document])
        found = gathered(documents, tagged, self._least)
        types = {"start": "int64", "end": "int64", "label": "string", "text": "string"}
        kind = pyarrow.list_(pyarrow.struct((types | {"confidence": "float64"}).items()))
        entities = [None if error else each for each, error in zip(found, errors, strict=True)]
        added = {
            "entities": pyarrow.array(entities, kind),
            "tagging_error": pyarrow.array(errors, "string"),
        }
        return pyarrow.table(dict(zip(table.column_names, table.columns, strict=True)) | added)
