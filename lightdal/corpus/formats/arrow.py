"""Parquet and Arrow files, with the names that Hugging Face's `datasets` gives to numbered tags."""

import json
from typing import Any

from lightdal.corpus.formats.fields import Records
from lightdal.corpus.limits import brief, check_unpacked
from lightdal.corpus.source import Source
from lightdal.errors import InputError

PARQUET, ARROW_FILE, ARROW_STREAM = b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff"


def recognise(source: Source) -> bool:
    return source.data.startswith((PARQUET, ARROW_FILE, ARROW_STREAM))


def read(source: Source) -> Records:
    try:
        rows, metadata = _rows(source)
        features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features")
        # --tag-names overrules the file's own names.
        for key, feature in {} if source.options.tag_names else (features or {}).items():
            for row in rows if '"ClassLabel"' in json.dumps(feature) else ():
                row[key] = _named(row.get(key), feature)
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
    return [(f"{source.path}, row {number}", row) for number, row in enumerate(rows, 1)]


def _rows(source: Source) -> tuple[list[dict[str, Any]], dict[bytes, bytes]]:
    import pyarrow.ipc
    import pyarrow.parquet

    file = pyarrow.BufferReader(source.data)
    if source.data.startswith(PARQUET):
        reader = pyarrow.parquet.ParquetFile(file)
        schema, batches = reader.schema_arrow, reader.iter_batches(1024, use_threads=False)
    elif source.data.startswith(ARROW_FILE):
        reader = pyarrow.ipc.open_file(file)
        schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = pyarrow.ipc.open_stream(file)
        schema = batches.schema
    rows, size = [], 0
    for batch in batches:
        batch.validate(full=True)  # Even measuring a damaged one can crash the process.
        check_unpacked(source.path, size := size + batch.nbytes)
        rows += batch.to_pylist()
    return rows, schema.metadata or {}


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
