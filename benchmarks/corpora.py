"""The real corpora as the benchmarks of taggers and strategies use them."""

from lightdal import Corpus, read_corpus
from lightdal.active.dataset import Dataset

POOL_WORDS = 100_000
TARGETS = ("conll2002/nl", "conll2003/de", "conll2002/es", "bc5cdr", "crossner/science", "wnut17")


def dataset(name: str, split: str = "test", pool_words: int = POOL_WORDS) -> Dataset:
    """The pool is the start of the train split, and `split` is scored.

    CrossNER's train splits are tiny, so the pool takes in whichever of dev and test is not scored.
    """
    if name == "music_queries":
        sets = [read_corpus(f"{name}/dataset{n}.bio") for n in (1, 2, 3, 4)]
        pool, scored = [*sets[0], *sets[1]], sets[2 if split == "dev" else 3]
    elif name in ("uner/sv_pud", "uner/zh_pud"):  # They have only a test split.
        whole = read_corpus(name)
        pool, scored = whole[: len(whole) // 2], Corpus(whole[len(whole) // 2 :], name)
    elif name == "uner/en_ewt":
        pool, scored = list((corpus := read_corpus(name)).dev), corpus.test
    else:
        corpus = read_corpus(name)
        pool, scored = list(corpus.train), corpus.split(split)
        if name.startswith("crossner/"):
            pool += corpus.dev if split == "test" else corpus.test
    return Dataset.checked(name, Corpus(pool, name), test=scored).opening(pool_words)


def line(*fields: object) -> None:
    """A row of a Markdown table."""
    cells = (f"{x:.1f}" if isinstance(x, float) else str(x) for x in fields)
    print("|", " | ".join(cells), "|", flush=True)
