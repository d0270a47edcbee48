"""Parquet and Arrow files, with the names that Hugging Face's `datasets` gives to numbered tags."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

from lightdal.corpus.formats.fields import Record
from lightdal.corpus.limits import brief, check_unpacked
from lightdal.corpus.source import Source
from lightdal.errors import InputError

PARQUET, ARROW_FILE, ARROW_STREAM = b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff"
BATCH_ROWS = 1024


def recognise(source: Source) -> bool:
    return source.data.startswith((PARQUET, ARROW_FILE, ARROW_STREAM))


def read(source: Source) -> Iterator[tuple[str, Record]]:
    try:
        with source.open() as file:
            for number, row in enumerate(_rows(file, source), 1):
                yield f"{source.path}, row {number}", row
    except ImportError:
        raise InputError(
            f"{source.path} is Parquet or Arrow, which needs an extra: "
            'pip install "lightdal[parquet]"'
        ) from None
    except InputError:
        raise
    except Exception as error:  # The container, its columns and its metadata have their own kinds.
        raise InputError(
            f"{source.path} is cut short or damaged ({brief(str(error))}): copy it again"
        ) from None


def _rows(file: BinaryIO, source: Source) -> Iterator[Record]:
    schema, batches = _batches(file, source)
    about = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    # --tag-names overrules the file's own names.
    features = {} if source.options.tag_names else about.get("features") or {}
    classes = {key: x for key, x in features.items() if '"ClassLabel"' in json.dumps(x)}
    size = 0
    for batch, before, after in batches:
        batch.validate(full=True)  # Even measuring a damaged one can crash the process.
        if source.is_whole:
            check_unpacked(source.path, size := size + batch.nbytes)
        for start in range(0, len(batch), BATCH_ROWS):
            rows = batch.slice(start, BATCH_ROWS).to_pylist()
            source.reached(before + (after - before) * (start + len(rows)) / len(batch))
            for row in rows:
                yield row | {key: _named(row.get(key), x) for key, x in classes.items()}


def _batches(file: BinaryIO, source: Source) -> tuple[Any, Iterator[tuple[Any, float, float]]]:
    """The schema, and each batch with the shares of the file at which it starts and ends."""
    import pyarrow.ipc
    import pyarrow.parquet

    if source.data.startswith(PARQUET):
        reader = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        batches = reader.iter_batches(BATCH_ROWS, use_threads=False)
        return reader.schema_arrow, _spread(batches, len, reader.metadata.num_rows)
    if source.data.startswith(ARROW_FILE):
        reader = pyarrow.ipc.open_file(file)
        count = reader.num_record_batches
        return reader.schema, _spread(map(reader.get_batch, range(count)), lambda _: 1, count)
    reader, size = pyarrow.ipc.open_stream(file), source.path.stat().st_size
    return reader.schema, _spread(reader, lambda batch: batch.get_total_buffer_size(), size)


def _spread(
    batches: Iterable[Any], weight: Callable[[Any], int], total: int
) -> Iterator[tuple[Any, float, float]]:
    share = 0.0
    for batch in batches:
        yield batch, share, (share := min(share + weight(batch) / max(total, 1), 1))


def _named(value: Any, feature: Any) -> Any:
    """A feature is a class, a list of a feature, or an object of features."""
    if isinstance(feature, list):
        feature = feature[0]
    while isinstance(feature.get("_type"), str) and "feature" in feature:
        feature = feature["feature"]
    if isinstance(value, list):
        return [_named(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: _named(item, feature.get(key, {})) for key, item in value.items()}
    if type(value) is int and feature.get("_type") == "ClassLabel":
        return feature["names"][value] if value >= 0 else None
    return value
