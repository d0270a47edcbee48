"""Real corpora with real guides, as the benchmarks of `guided` use them."""

from dataclasses import dataclass

from corpora import dataset

from lightdal import Corpus, read_corpus
from lightdal.active.dataset import Dataset

POOL_WORDS = 50_000
FOLDS = 4
PUBLIC = "hf:dslim/bert-base-NER"


@dataclass(frozen=True)
class Case:
    title: str
    corpus: str
    guides: tuple[str, ...]

    def datasets(self, split: str) -> list[Dataset]:
        """Only one set of music queries has annotators' own answers, so it is cut into folds."""
        if self.corpus != "music_queries":
            return [dataset(self.corpus, split, POOL_WORDS)]
        queries = read_corpus("music_queries/dataset1.bio")
        return [
            Dataset.checked(
                f"music_queries, fold {fold}",
                Corpus(s for i, s in enumerate(queries) if i % FOLDS != fold),
                test=Corpus(queries[fold::FOLDS]),
            )
            for fold in range(FOLDS)
        ]


def annotator(number: int) -> str:
    return f"file:music_queries/dataset1.annotator{number}.bio"


WNUT = Case("WNUT 17; `bert-base-NER`", "wnut17", (PUBLIC,))
SCIENCE = Case("CrossNER science; `bert-base-NER`", "crossner/science", (PUBLIC,))
AI = Case("CrossNER AI; `bert-base-NER`", "crossner/ai", (PUBLIC,))
CONLL = Case("CoNLL English; ANNIE", "conll2003/en", ("gazetteer:heuristics/gazetteer_annie",))
MUSIC = [Case(f"Music queries; annotator {n}", "music_queries", (annotator(n),)) for n in (1, 2, 3)]
CROWD = Case("Music queries; all three", "music_queries", tuple(map(annotator, (1, 2, 3))))
