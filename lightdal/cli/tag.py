"""Tag text with a saved tagger.

csv has a row for each entity: id,start,end,label,text,confidence, with offsets into the whole cell
or document. The other formats have a row for each sentence. In jsonl, a span's offsets count from
its row's `start` in the untouched `document`. Tags that the file already has are replaced.

The file may be of any size. A row that cannot be read is named and left out. If a run with --out
is stopped, the same command goes on from there.
"""

import argparse
import logging
from pathlib import Path

from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.cli.writing import FORMATS, SPLITS, add_out_option, destination
from lightdal.screen import counted

EXAMPLE = "lightdal tag --tagger runs/en news.txt --out entities.csv"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="raw or tokenised text, a folder, or a corpus's name")
    add("--tagger", metavar="DIR", required=True, help="a saved tagger")
    add(
        "--format",
        choices=(*FORMATS, "csv"),
        help="the format to write (default: csv for .csv, conll for .conll, label-studio for "
        ".json, else jsonl)",
    )
    add_out_option(parser)
    add(
        "--min-confidence",
        metavar="P",
        type=float,
        default=0.0,
        help="leave out entities that are less likely to be right, from 0 to 1 (default: 0)",
    )
    add(
        "--jobs", metavar="N", type=int, default=1, help="processes; -1 for every core (default: 1)"
    )
    add("--split", choices=SPLITS, help="the part of a corpus (default: test)")
    add("--encoder", metavar="E", help="where the tagger's encoder is, if it has moved")
    add("--guide", metavar="G", action="append", help="each guide that it learned with, to keep it")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus.options import Options
    from lightdal.corpus.stream import open_stream
    from lightdal.corpus.write import format_for
    from lightdal.errors import require_range
    from lightdal.experiment.workers import require_jobs
    from lightdal.jobs.tagging import Tagging, Writer, guide_paths
    from lightdal.taggers import load_tagger

    require_range("--min-confidence", args.min_confidence, 0, 1)
    require_jobs(args.jobs)
    name = Path(args.out or "")
    format = args.format or ("csv" if name.suffix.lower() == ".csv" else format_for(name, None))
    if args.guide:
        from lightdal.guided import load_guided

        writer = Writer(
            load_guided(args.tagger, args.guide, args.encoder), format, args.min_confidence
        )
    else:
        writer = Writer(load_tagger(args.tagger, args.encoder), format, args.min_confidence)
    saved = [
        f"{args.tagger}/{x}.{y}" for x in ("tagger", "guided") for y in ("json", "safetensors")
    ]
    with open_stream(args.file, Options.of(**reading_options(args)), args.split) as stream:
        out = destination(args.out, args.file, *saved, *map(str, guide_paths(args.guide or ())))
        (job := Tagging(stream, writer, args.jobs)).write(out)
    if isinstance(out, Path):
        what = "the entities of " * (format == "csv")
        log.info("Wrote %s%s to %s, as %s", what, counted(job.sentences, "sentence"), out, format)
    if stream.bad:
        log.warning("Bad rows that were left out, and are named above: %s", f"{stream.bad:,}")
