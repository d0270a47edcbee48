"""Which encoder gives the best `good` tagger on few labels.

    python benchmarks/encoder_table.py [--encoders NAME ...]

The pool is a corpus's first 15,000 words, of which 4,000 are labelled, in three random draws.
Scores are entity F1 on the first 12,000 words of the dev split.
"""

import argparse
from dataclasses import replace

import numpy as np
from corpora import dataset, line
from efforts import bought, score

from lightdal.active.task import Setup

MULTILINGUAL = ("google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base")
ENGLISH = (
    "google-bert/bert-base-cased",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
)
IN_ENGLISH = ("conll2003/en", "bc5cdr", "wnut17", "music_queries")
OTHERS = ("conll2002/nl", "conll2002/es")


def measured(setup: Setup, name: str) -> float:
    data = dataset(name, "dev", pool_words=15_000)
    assert data.test
    (task,) = setup.prepare(replace(data, test=replace(data, pool=data.test).opening(12_000).pool))
    return float(np.mean([score(task, "good", bought(task, "random", 4000, s)) for s in range(3)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoders", nargs="+", default=[*MULTILINGUAL, *ENGLISH])
    line("encoder", *IN_ENGLISH, *OTHERS)
    for encoder in parser.parse_args().encoders:
        names = IN_ENGLISH if encoder in ENGLISH else (*IN_ENGLISH, *OTHERS)
        line(encoder, *(measured(Setup(encoder), name) for name in names))


if __name__ == "__main__":
    main()
