"""How the time and the peak memory of `lightdal tag` grow from 100,000 rows to a million.

    python benchmarks/tag_scale.py [--formats csv jsonl parquet lines] [--rows 100000]

The rows are five words of the sample, and every fifth has a number that no other has. The tagger is
a `quick` one on the `hashed` encoder, so that the million take two minutes and not a day. That
leaves the reading and writing, whose growth is in question, a larger share than they have with
BERT. Needs a POSIX system.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from corpora import line

FORMATS = ("csv", "jsonl", "parquet", "lines")


def rows(count: int) -> Iterator[dict[str, object]]:
    from lightdal import read_corpus

    texts = [" ".join(each.tokens[:5]) for each in read_corpus("sample/en")]
    return ({"id": n, "text": texts[n % len(texts)] + f" {n}" * (n % 5 == 0)} for n in range(count))


def write(path: Path, count: int) -> None:
    if path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows(count))), path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *map(dict.values, rows(count))])
        else:
            show = json.dumps if path.suffix == ".jsonl" else lambda row: row["text"]
            file.writelines(f"{show(row)}\n" for row in rows(count))


def measured(*arguments: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and peak megabytes."""
    started, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["csv"], choices=FORMATS)
    parser.add_argument("--rows", type=int, default=100_000, help="and then ten times as many")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:  # In a process of its own, since a child's peak starts at its parent's size.
        write(args.write, args.rows)
        return
    line("format", "rows", "seconds", "CPU seconds", "peak MB")
    with tempfile.TemporaryDirectory() as name:
        tagger, out = Path(name, "tagger"), Path(name, "entities.csv")
        options = "--encoder", "hashed", "--dimensions", 64, "--out", tagger
        measured("-m", "lightdal", "train", "sample/en", *options)
        for format in args.formats:
            path, costs = Path(name, f"text.{format}"), []
            for count in (args.rows, 10 * args.rows):
                measured(__file__, "--write", path, "--rows", count)
                costs.append(
                    measured("-m", "lightdal", "tag", "--tagger", tagger, path, "--out", out)
                )
                line(format, f"{count:,}", *costs[-1])
            line(format, "growth", *(f"{b / a:.2f}" for a, b in zip(*costs, strict=True)))


if __name__ == "__main__":
    main()
