"""An unsupervised keyphrase extractor that needs neither a word list nor a tagger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from lightdal.encoders import Words

FUNCTION_SHARE = 0.45
LONGEST = 5
NEIGHBOURS = 4


class Keyphrases:
    """As in RAKE (Rose et al. 2010), candidates are the runs between punctuation and function
    words, here the words that are commonest in `text`. A candidate is kept if it has several
    words, or if its one word comes again in a sentence nearby.

    Without a `label` for the phrases, it abstains on them and only says where there are none.
    """

    def __init__(self, text: Words, label: str | None) -> None:
        self.label = label
        counts = Counter(word.lower() for words in text for word in words if _has_letters(word))
        ranked = counts.most_common()
        totals = accumulate(count for _, count in ranked)
        self._function_words = {
            word
            for (word, _), total in zip(ranked, totals, strict=True)
            if total <= FUNCTION_SHARE * counts.total()
        }

    def suggest(self, sentences: Words) -> list[list[str | None]]:
        lowered = [[word.lower() for word in words] for words in sentences]
        return [
            list(self._tags(words, lowered[max(i - NEIGHBOURS, 0) : i + NEIGHBOURS + 1]))
            for i, words in enumerate(lowered)
        ]

    def _tags(self, words: Sequence[str], nearby: Words) -> Iterator[str | None]:
        counts = Counter(word for other in nearby for word in other)
        for content, group in groupby(words, self._is_content):
            run = list(group)
            if not content or len(run) > LONGEST or len(run) == 1 == counts[run[0]]:
                yield from ["O"] * len(run)
            else:
                yield from (self.label and f"{'BI'[i > 0]}-{self.label}" for i in range(len(run)))

    def _is_content(self, word: str) -> bool:
        return _has_letters(word) and word not in self._function_words


def _has_letters(word: str) -> bool:
    return any(map(str.isalpha, word))
