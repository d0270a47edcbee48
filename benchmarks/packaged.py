"""A packaged model's score beside its tagger's, in a Python that has no lightdal.

    python benchmarks/packaged.py --python VENV/bin/python [--corpora NAME ...] [--texts WORDS]

A `best` tagger learns from 4,000 random words of the train split, and is kept under --out. Both
are scored on random sentences of the test split: split into words, and the first of them again as
raw text, by `entities` and by a pipeline.
"""

import argparse
import json
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from corpora import line

from lightdal import Corpus, Sentence, load_tagger, package, read_corpus, train
from lightdal.metrics import summarise


def drawn(corpus: Corpus, start: int, stop: int) -> list[Sentence]:
    """The sentences that end between so many words of a shuffled corpus."""
    order = np.random.default_rng(0).permutation(len(corpus)).tolist()
    first, last = np.searchsorted(np.cumsum([len(corpus[i]) for i in order]), [start, stop])
    return [Sentence(corpus[i].tokens, corpus[i].tags) for i in order[first:last]]


def span_f1(gold: list[Sentence], found: Iterable[Iterable[Sequence[object]]]) -> float:
    wanted = {(n, *span) for n, sentence in enumerate(gold) for span in sentence.spans()}
    given = {(n, *span) for n, spans in enumerate(found) for span in spans}
    return 200 * len(wanted & given) / (len(wanted) + len(given))


def measure(name: str, args: argparse.Namespace) -> None:
    corpus, folder = read_corpus(name), args.out / f"{name.replace('/', '_')}-{args.texts}"
    if not (folder / "tagger.json").exists():
        texts = [Sentence(each.tokens) for each in drawn(corpus.train, 4000, 4000 + args.texts)]
        train(drawn(corpus.train, 0, 4000), folder, texts=texts, effort="best")
    test, raw = (drawn(corpus.split(args.split), 0, words) for words in (args.words, args.raw))
    with TemporaryDirectory(dir=args.out) as model:
        package(folder, model)
        script = Path(__file__).with_name("packaged_tags.py")
        command = [args.python, "-I", str(script), model, str(len(raw))]
        words = json.dumps([sentence.tokens for sentence in test])
        theirs = json.loads(subprocess.check_output(command, input=words, text=True))

    tagger = load_tagger(folder)
    gold, ours = ([list(map(str, x.tags or ())) for x in side] for side in (test, tagger.tag(test)))
    pairs = (gold, ours), (gold, theirs["tags"]), (ours, theirs["tags"])
    scores = [100 * summarise(*pair).score for pair in pairs]
    if raw:
        found = tagger.entities(" ".join(sentence.tokens) for sentence in raw)
        spans = [[(x.start, x.end, x.label) for x in each] for each in found]
        scores += [span_f1(raw, spans), span_f1(raw, theirs["spans"])]
    line(name, f"{sum(map(len, test)):,}", *scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="with transformers, without lightdal")
    parser.add_argument("--corpora", nargs="+", default=["conll2002/nl", "crossner/science"])
    parser.add_argument("--texts", type=int, default=0, help="unlabelled words to learn from")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--words", type=int, default=12_000)
    parser.add_argument("--raw", type=int, default=2000, help="of those, to score as raw text too")
    parser.add_argument("--out", type=Path, default=Path("runs/packaged"))
    args = parser.parse_args()
    line("corpus", "words", "tagger", "package", "agreement", "raw: tagger", "raw: package")
    for name in args.corpora:
        measure(name, args)


if __name__ == "__main__":
    main()
