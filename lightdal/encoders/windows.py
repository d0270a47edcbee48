"""From words to the windows of pieces that a transformer reads."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from lightdal.encoders.base import Words


class Window(NamedTuple):
    pieces: list[int]
    positions: list[int]  # Where in `pieces` the words that this window answers for begin.
    stop: int  # Where the last of them ends.
    first_word: int  # The output row of the first of them.


class Cutter:
    """Cuts sentences to fit a model that reads at most `longest` pieces."""

    def __init__(self, tokenizer: Any, longest: int, *, as_in_0_1: bool = False) -> None:
        self.tokenizer = tokenizer
        probe = tokenizer(["a"], is_split_into_words=True)
        inner = [i for i, word in enumerate(probe.word_ids()) if word is not None]
        self.opening: list[int] = probe["input_ids"][: inner[0]]
        self.closing: list[int] = probe["input_ids"][inner[-1] + 1 :]
        self.room = longest - len(self.opening) - len(self.closing)
        if self.room < 4:
            raise ValueError(f"it reads only {longest} pieces at a time")
        self.space, self.bare = "", set[int]()
        if not as_in_0_1:
            # ModernBERT's tokenizer puts no space before a word, whatever it is told.
            running = tokenizer("a a", add_special_tokens=False)["input_ids"]
            self.space = " " * (self._pieces(["a", "a"])[0][-1] != running[-1])
            self.bare = {*tokenizer.convert_tokens_to_ids(["▁", "Ġ"])} - {tokenizer.unk_token_id}

    def windows(self, sentences: Words) -> Iterator[Window]:
        """Long sentences get overlapping windows, each of which answers for its middle half."""
        row = 0
        for sentence in filter(len, sentences):
            pieces, edges = self._pieces(list(sentence))
            word = 0
            while word < len(sentence):
                left = max(min(edges[word] - self.room // 4, len(pieces) - self.room), 0)
                right = left + self.room
                limit = right if right >= len(pieces) else right - self.room // 4
                shift = len(self.opening) - left
                positions = [start + shift for start in edges[word:-1] if start < limit]
                word += len(positions)
                seen = self.opening + pieces[left:right] + self.closing
                yield Window(seen, positions, min(edges[word], right) + shift, row)
                row += len(positions)

    def _pieces(self, words: list[str]) -> tuple[list[int], list[int]]:
        """The sentence's pieces and its words' edges. A word with no piece gets the unknown."""
        encoding = self.tokenizer(
            [self.space + word.encode(errors="replace").decode() for word in words],  # Surrogates.
            is_split_into_words=True,
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )
        by_word: list[list[int]] = [[] for _ in words]
        for piece, word in zip(encoding["input_ids"], encoding.word_ids(), strict=True):
            by_word[word].append(piece)
        pieces: list[int] = []
        edges = [0]
        for own in by_word:
            if len(own) > 1 and own[0] in self.bare:  # It would stand for the word.
                del own[0]
            pieces += own or [self.tokenizer.unk_token_id or 0]
            edges.append(len(pieces))
        return pieces, edges


def batches(windows: Iterator[Window], pieces: int, padding: float) -> Iterator[list[Window]]:
    """Longest first, of about so many `pieces`. At most the share `padding` of a row is padding."""
    batch: list[Window] = []
    for window in sorted(windows, key=lambda window: -len(window.pieces)):
        width = len(batch[0].pieces) if batch else 0
        full = (len(batch) + 1) * width > pieces
        if full or len(window.pieces) < (1 - padding) * width:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


def word_rows(batch: list[Window]) -> list[int]:
    return [window.first_word + i for window in batch for i in range(len(window.positions))]


def piece_ranges(batch: list[Window]) -> list[range]:
    """Each word's pieces, as rows of the padded batch laid end to end."""
    width = len(batch[0].pieces)
    return [
        range(i * width + start, i * width + stop)
        for i, window in enumerate(batch)
        for start, stop in pairwise([*window.positions, window.stop])
    ]
