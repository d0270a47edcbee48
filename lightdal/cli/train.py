"""Train a CRF tagger on labelled text, and save it for `tag` and `--source-tagger`.

Partly labelled sentences count for the tags that they have.
"""

import argparse
import logging
from pathlib import Path

from lightdal.cli.reading import add_reading_options, reading_options

EXAMPLE = "lightdal train sample/en --encoder hashed --out runs/en"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="labelled text, or a corpus (its train split)")
    add("--out", metavar="DIR", required=True, help="where the tagger goes")
    add(
        "--encoder",
        metavar="E",
        help="a Hugging Face id or folder, vectors:FILE or hashed (default: multilingual BERT)",
    )
    add("--dimensions", metavar="N", type=int, help="principal components to keep (default: 256)")
    add("--source-tagger", metavar="DIR", help="start from this tagger, matching labels by name")
    add(
        "--labels",
        metavar="A,B",
        default=(),
        help="the label set, if the text lacks some of it",
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.active.dataset import sentences_of
    from lightdal.active.task import Setup
    from lightdal.encoders import cached_features
    from lightdal.storage import output_folder
    from lightdal.taggers import TextTagger, load_tagger
    from lightdal.taggers.supervision import codes_of, labelled, tagset_of

    source = None if args.source_tagger is None else load_tagger(args.source_tagger, args.encoder)
    setup = Setup(args.encoder, args.dimensions, source=source)
    corpus = sentences_of(args.file, "train", **reading_options(args))
    sentences = labelled(corpus, corpus.name)
    tagset = tagset_of(sentences, corpus.name, args.labels)
    codes = codes_of(sentences, tagset)
    if source:
        source.require_shared_labels(tagset)
        if dropped := [label for label in source.labels if label not in tagset.labels]:
            log.info("Dropping the source's %s; --labels keeps labels", ", ".join(dropped))
    encoder = setup.open_encoder()
    out = output_folder(Path(args.out))

    encoded = cached_features(encoder, [sentence.tokens for sentence in sentences], corpus.name)
    counts = len(sentences), (codes >= 0).sum(), len(tagset.labels)
    log.info(
        "Training on %s sentences, with %s tagged words and %s labels", *(f"{n:,}" for n in counts)
    )
    projection, head = setup.fit_to(encoded, tagset)
    head.update(projection(encoded), codes)
    TextTagger.of(encoder, projection, head).save(out)
    log.info("Saved a tagger for %s in %s", ", ".join(tagset.labels), out)
