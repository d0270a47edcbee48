"""One sentence: its tokens, its tags and where it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import accumulate
from operator import add
from typing import NamedTuple

from lightdal.corpus.limits import check_sentence
from lightdal.errors import InputError

Tags = tuple[str | None, ...]
Bounds = tuple[tuple[int, int], ...]


class Span(NamedTuple):
    """`text[start:end]`, in code points, is a `label`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens, with as much else as their source gave. Lists are accepted and become tuples.

    Attributes:
        tags: None if unlabelled; a None inside marks a token whose tag is unknown. In a `Corpus`,
            entity tags are well-formed IOB2 (`I-` may follow an unknown tag).
        text: The sentence untouched, or None if the source had only tokens.
        bounds: Each token's start and end in `text`, in code points; None if they do not spell it.
        origins: Who gave each tag, such as `expert`, `guide` or `tagger`.
        where: `file:line`, for messages.
        document: The name of the longer text that this sentence was cut from.
        start: Where `text` starts in that document.
    """

    tokens: tuple[str, ...]
    tags: Tags | None = None
    _: KW_ONLY
    text: str | None = None
    bounds: Bounds | None = None
    id: str | None = None
    origins: Tags | None = None
    where: str = field(default="", compare=False)
    document: str | None = None
    start: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.tokens, str):
            raise InputError("a Sentence takes a list of tokens: split_text(text) makes them")
        count = len(self.tokens)
        for name in ("tokens", "tags", "bounds", "origins"):
            if (values := getattr(self, name)) is None:
                continue
            if type(values) is not tuple:
                object.__setattr__(self, name, values := tuple(values))
            if len(values) != count:
                place = self.where or "a sentence"
                raise InputError(f"{place}: {count} tokens but {len(values)} {name}")
        check_sentence(self.where, count)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def is_plain(self) -> bool:
        """Whether the tags are other than entity tags: parts of speech, say."""
        return any(
            tag and tag != "O" and tag[:2] not in ("B-", "I-") for tag in set(self.tags or ())
        )

    def layout(self) -> tuple[str, Bounds]:
        """The text and each token's place in it. If they spell no text, spaces join the tokens."""
        if self.text is not None and (bounds := self.bounds or align(self.tokens, self.text)):
            return self.text, bounds
        return joined(self.tokens)

    def spans(self) -> list[Span]:
        """The entities, as offsets into the text of `layout`. A plain tag is a span of its own."""
        found = runs(self.tags or ())
        bounds = self.layout()[1] if found else ()
        return [Span(bounds[i][0], bounds[j - 1][1], kind) for i, j, kind in found]


def runs(tags: Iterable[str | None]) -> list[tuple[int, int, str]]:
    """Each entity's first token, the token after its last, and its type."""
    found: list[tuple[int, int, str]] = []
    for i, tag in enumerate(tags):
        if tag is None or tag == "O":
            continue
        if tag[:2] == "I-" and found and found[-1][1:] == (i, tag[2:]):
            found[-1] = (found[-1][0], i + 1, tag[2:])
        else:
            found.append((i, i + 1, tag[2:] if tag[:2] in ("B-", "I-") else tag))
    return found


def whole_runs(tags: Tags) -> list[tuple[int, int, str]]:
    """Those of `runs` whose edges are known: beside an unknown tag, an entity may go on."""
    return [
        (i, j, kind)
        for i, j, kind in runs(tags)
        if None not in tags[j : j + 1]
        and not (i and tags[i - 1] is None and tags[i] == f"I-{kind}")
    ]


def joined(tokens: Sequence[str]) -> tuple[str, Bounds]:
    """The tokens with a space between, and each one's place in that text."""
    lengths = list(map(len, tokens))
    starts = list(map(add, accumulate(lengths, initial=0), range(len(lengths))))
    return " ".join(tokens), tuple(zip(starts, map(add, starts, lengths), strict=True))


def align(tokens: Sequence[str], text: str) -> Bounds | None:
    """Each token's place in `text`, or None unless the text is those tokens and white space."""
    if " ".join(tokens) == text:  # Only for speed.
        return joined(tokens)[1]
    bounds, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start != end and (start < 0 or not text[end:start].isspace()):
            return None
        bounds.append((start, end := start + len(token)))
    return None if text[end:].strip() else tuple(bounds)
