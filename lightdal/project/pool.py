"""The sentences of a new project: one of each, with an id that never changes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from lightdal.corpus import Sentence
from lightdal.errors import InputError
from lightdal.project.variety import sketch


class Entry(NamedTuple):
    sentence: Sentence
    letters: int
    sketch: bytes


def letters(text: str) -> str:
    """What stays of a text whatever a tool does to its line ends, spaces and tokens."""
    return "".join(text.split())


def letters_key(text: str) -> int:
    digest = sha256(letters(text).encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8], signed=True)


def storable(name: str | None) -> str | None:
    """A file's or a person's name may hold half a character, which SQLite refuses."""
    return name and name.encode(errors="replace").decode()


def gather(sentences: Iterable[Sentence], earlier: int = 0) -> list[Entry]:
    """Sentences with the same tokens are merged into the first of them.

    An id from the input is kept if no other sentence has it, and so are those of the first
    `earlier` sentences, which are a project's. The rest are made from the tokens, so that a
    sentence has the same id in every project.
    """
    first: dict[tuple[str, ...], Sentence] = {}
    for sentence in sentences:
        if letters("".join(sentence.tokens)):
            first.setdefault(sentence.tokens, sentence)
    made = [_made_id(sentence) for sentence in first.values()]
    claims, reserved = Counter(sentence.id for sentence in first.values()), set(made)
    pool: list[Entry] = []
    for sentence, fallback in zip(first.values(), made, strict=True):
        text, bounds = sentence.layout()
        own = sentence.id not in reserved and (len(pool) < earlier or claims[sentence.id] == 1)
        usable = own and sentence.id and sentence.id.isprintable()
        sentence = replace(
            sentence,
            id=sentence.id if usable else fallback,
            text=text,
            bounds=bounds,
            document=storable(sentence.document),
            start=sentence.start if 0 <= sentence.start < 2**63 else 0,
        )
        pool.append(Entry(sentence, letters_key(text), sketch(sentence.tokens)))
    return pool


def _made_id(sentence: Sentence) -> str:
    """It opens with a letter, so that no spreadsheet takes it for a number."""
    try:
        return "s" + sha256("\0".join(sentence.tokens).encode()).hexdigest()[:15]
    except UnicodeEncodeError as error:
        raise InputError(
            f"{sentence.where or 'a sentence'}: the text holds {error.object[error.start]!r}, "
            "which is half of a character. Was it cut in the middle of an emoji?"
        ) from None
