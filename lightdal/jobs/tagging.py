"""Tag a file of any size: read a part, tag it, write it, and note how far that got."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from lightdal.corpus import Sentence
from lightdal.corpus.folders import files_under
from lightdal.corpus.names import paths_read
from lightdal.corpus.stream import Stream
from lightdal.errors import InputError
from lightdal.jobs.draft import drafting
from lightdal.jobs.pool import mapped
from lightdal.progress import progress
from lightdal.screen import harmless
from lightdal.storage import file_digest, fingerprint
from lightdal.taggers import TextTagger
from lightdal.taggers.predictions import FRAMES, rendered

if TYPE_CHECKING:
    from lightdal.guided.saved import GuidedTagger
    from lightdal.leaqi.guides.advice import Advice

log = logging.getLogger(__name__)
WORDS_PER_PART = 8192
"""Parts are the same for any number of processes, and so the output is too."""


class Part(NamedTuple):
    first: int  # How many sentences came before.
    sentences: list[Sentence]
    bytes_read: int  # Of the input, at its end.
    is_last: bool
    advice: Sequence["Advice"] = ()


class Written(NamedTuple):
    text: str
    refusals: list[InputError]  # Of the sentences that the format cannot hold.
    bytes_read: int


@dataclass(frozen=True)
class Writer:
    """What each process does with a part."""

    tagger: "TextTagger | GuidedTagger"
    format: str
    min_confidence: float

    def __call__(self, part: Part) -> Written:
        if isinstance(self.tagger, TextTagger):
            tagged = self.tagger.scored(part.sentences)
        else:
            tagged = self.tagger.corrected(part.sentences, part.advice)
        rows, refusals = [], []
        for number, each in enumerate(tagged, part.first):
            try:
                sure = each.at_least(self.min_confidence)
                rows.append(rendered(sure, self.format, is_first=not number))
            except InputError as error:
                refusals.append(error)
        opening, ending = FRAMES.get(self.format, ("", ""))
        text = "".join([opening * (not part.first), *rows, ending * part.is_last])
        return Written(text, refusals, part.bytes_read)


class Tagging:
    def __init__(self, stream: Stream, writer: Writer, jobs: int) -> None:
        self.stream, self.writer, self.jobs = stream, writer, jobs
        self.sentences = 0

    def write(self, out: Path | TextIO) -> None:
        if not isinstance(out, Path):
            self._to_stream(out)
        elif out.exists() and not out.is_file():  # A pipe or a device.
            with out.open("w", encoding="utf-8", newline="") as stream:
                self._to_stream(stream)
        else:
            self._to_file(out)

    def _to_stream(self, out: TextIO) -> None:
        def write(text: str) -> None:
            out.write(harmless(text) if out.isatty() else text)
            out.flush()

        self._run(write, 0)

    def _to_file(self, out: Path) -> None:
        """It goes on from where the same job was stopped."""
        with drafting(out, self._identity()) as draft:
            if draft.parts:
                log.info("Going on from where the last run stopped")
            elif draft.was_outdated:
                log.info("Starting again: the unfinished run had other input, options or tagger")
            self._run(draft.add, draft.parts)

    def _run(self, write: Callable[[str], None], finished: int) -> None:
        """The finished parts are read again, which is quick, and names their bad rows again."""
        parts, writer, tagger = self._parts(), self.writer, self.writer.tagger
        with progress("Tagging", self.stream.size or None, "bytes") as advance:
            advance(shown := max((x.bytes_read for x in islice(parts, finished)), default=0))
            if not isinstance(tagger, TextTagger):  # Only this process talks to the guides.
                writer = replace(writer, tagger=replace(tagger, guides=()))
                parts = map(partial(_advised, tagger), parts)
            with closing(mapped(writer, parts, self.jobs)) as results:
                for text, refusals, bytes_read in results:
                    for error in refusals:
                        self.stream.leave_out(error)
                    write(text)
                    advance(bytes_read - shown)
                    shown = bytes_read

    def _parts(self) -> Iterator[Part]:
        sentences: list[Sentence] = []
        words = 0
        for number, each in enumerate(self.stream, 1):
            if not each.tokens:
                continue
            if words >= WORDS_PER_PART:
                yield Part(self.sentences - len(sentences), sentences, self.stream.done, False)
                sentences, words = [], 0
            sentences.append(each if each.id is not None else self._named(each, number))
            words += len(each.tokens)
            self.sentences += 1
        yield Part(self.sentences - len(sentences), sentences, self.stream.size, True)

    def _named(self, sentence: Sentence, number: int) -> Sentence:
        """In a table of entities, a row's number would pass for an id of the user's own."""
        is_row = self.writer.format == "csv" and sentence.text and sentence.document is None
        name = self.stream.name_at(sentence.where) if is_row else str(number)
        return replace(sentence, id=name)

    def _identity(self) -> str:
        """Of all that decides the output."""
        stream, tagger = self.stream, self.writer.tagger
        guides = [] if isinstance(tagger, TextTagger) else [kept.name for kept in tagger.guides]
        theirs = [x for path in guide_paths(guides) for x in files_under(path) if x.is_file()]
        read = [path for file in stream.files for path in paths_read(str(file)) if path.is_file()]
        inputs = [repr([stream.name, stream.names, stream.options])]
        for path in (*read, *theirs):
            with suppress(OSError):  # Reading it will say what is wrong.
                inputs.append(file_digest(path))
        choices = [self.writer.format, self.writer.min_confidence, guides, WORDS_PER_PART]
        return fingerprint([version("lightdal"), inputs, tagger.identity(), *choices])


def guide_paths(guides: Iterable[str]) -> list[Path]:
    """The files and folders that these guides name, as in `file:crowd.conll,--tag-field=2`."""
    words = (word for guide in guides for word in re.split("[:,=@]", guide) if word[:2] != "//")
    return [path for word in words for path in paths_read(word)]


def _advised(tagger: "GuidedTagger", part: Part) -> Part:
    is_all = part.is_last and not part.first
    return part._replace(advice=tagger.advice_on(part.sentences, is_all=is_all))
