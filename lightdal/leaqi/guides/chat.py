"""A guide that is a chat model behind an OpenAI-compatible address."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from lightdal.corpus import Sentence, TagSet
from lightdal.encoders import Words
from lightdal.errors import InputError, require_count, require_range
from lightdal.leaqi.guides import prompts
from lightdal.leaqi.guides.base import Suggestion
from lightdal.progress import progress
from lightdal.storage import fingerprint, read_json, write_json

if TYPE_CHECKING:
    from openai import OpenAI

log = logging.getLogger(__name__)
FORMAT = 1
REPLIES = "replies"
FAILURES_IN_A_ROW = 5
REPLY_TOKENS, REPLY_TOKENS_PER_WORD = 1024, 16
"""The first leaves room for a model that reasons before it answers."""
LOCAL = ("localhost", "127.0.0.1", "::1")
OUTCOMES = {
    "answered": "answered",
    "failed": "failed",
    "cut off": "cut off",
    "malformed": "malformed",
    "dropped": "quoted names dropped as not in the text",
}


@dataclass(frozen=True)
class ChatSettings:
    model: str
    url: str
    requests: int = 200  # The cap.
    examples: int = 4
    timeout: float = 60
    retries: int = 2
    parallel: int = 4
    descriptions: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            address = urlsplit(self.url)
            _ = address.port
        except ValueError as error:
            raise InputError(f"the chat model's address is not a URL: {error}") from None
        if address.username or address.password or address.query:
            raise InputError(
                "the chat model's address is stored and shown, so it may hold no password and no "
                "query: put the key in OPENAI_API_KEY"
            )
        if not (self.model and address.scheme in ("http", "https") and address.hostname):
            raise InputError("this guide is written llm:MODEL@URL, as in llm:m@http://localhost/v1")
        for name in ("requests", "examples", "retries"):
            require_count(name, getattr(self, name), least=0)
        require_range("parallel", self.parallel, 1, 64)
        require_range("timeout", self.timeout, 0.01, 3600)


class Reply(NamedTuple):
    content: str
    finish: str


class ChatModel:
    """`suggest` only reads the replies stored in `folder` and `others`. `ask` sends text away.

    A reply is kept by its sentence and labels, whatever examples came with it, so none is paid
    for twice. A request that failed gave no reply, and may be made again later.
    """

    def __init__(self, settings: ChatSettings, tagset: TagSet, folder: Path, *others: Path) -> None:
        if tagset.scheme == "plain":
            raise InputError("the guide llm finds entities, and these tags are not entity tags")
        self.settings, self.labels, self.folder = settings, tagset.labels, folder
        self._folders = folder, *others
        self.instructions = prompts.instructions(self.labels, settings.descriptions)
        self._key = fingerprint([settings.model, settings.url, self.instructions])
        self.counts = Counter[str]()  # Of `OUTCOMES`, and of the `requests` made.

    def suggest(self, sentences: Words) -> list[Suggestion]:
        return [self._read(words, self._stored(words))[0] for words in sentences]

    def unasked(self, sentences: Sequence[Sentence]) -> Iterator[Sentence]:
        distinct = {sentence.tokens: sentence for sentence in sentences if sentence.tokens}
        return (each for words, each in distinct.items() if self._stored(words) is None)

    def ask(
        self,
        sentences: Sequence[Sentence],
        answers: Sequence[Sentence] = (),
        *,
        quiet: bool = False,
        after_round: Callable[[], None] = lambda: None,
    ) -> None:
        """About those with no reply yet, in this order, as far as the cap goes.

        `quiet` is for a caller who has shown the `terms`.
        """
        left = max(self.settings.requests - self.counts["requests"], 0)
        if not (wanted := list(islice(self.unasked(sentences), left))):
            return
        client, examples = _client(self.settings), prompts.Examples(answers, self.labels)
        if not quiet:
            terms = self.terms(examples=bool(examples.answers))
            log.warning("Sentences to ask about: %s. %s", f"{len(wanted):,}", terms)

        def request(sentence: Sentence) -> Reply | Exception:
            return self._request(client, sentence, examples.like(sentence, self.settings.examples))

        failures, width = 0, self.settings.parallel
        rounds = [wanted[:1], *(wanted[i : i + width] for i in range(1, len(wanted), width))]
        shown = nullcontext(lambda _: None) if quiet else progress("Asking", len(wanted))
        with client, ThreadPoolExecutor(width) as workers, shown as step:
            for batch in rounds:
                self.counts["requests"] += len(batch)
                for sentence, reply in zip(batch, workers.map(request, batch), strict=True):
                    if isinstance(reply, Exception):
                        self.counts["failed"] += 1
                        self.counts["requests"] -= _never_sent(reply)
                        failures, cause = failures + 1, _cause(reply)
                    else:
                        outcome = self._read(sentence.tokens, reply)[1]
                        self.counts += outcome
                        failures = failures + 1 if outcome["malformed"] else 0
                        cause = "The reply is not the JSON that was asked for"
                after_round()
                step(len(batch))
                if failures >= min(FAILURES_IN_A_ROW, len(wanted)):
                    log.warning(
                        "No more is asked for now. Failures in a row: %d. %s.", failures, cause
                    )
                    break
        if not quiet:
            log.info("%s", summary(self.settings.model, self.counts))

    def summary_of(self, sentences: Sequence[Sentence]) -> str:
        """What became of these, whenever they were asked about."""
        distinct = dict.fromkeys(sentence.tokens for sentence in sentences)
        counts = Counter(requests=len(distinct))
        for words in distinct:
            reply = self._stored(words)
            counts += self._read(words, reply)[1] if reply else Counter(["failed"])
        return summary(self.settings.model, counts)

    def terms(self, *, examples: bool) -> str:
        """What the user must know before any request is made."""
        settings = self.settings
        local = urlsplit(settings.url).hostname in LOCAL
        count = settings.examples * examples
        shown = f", with up to {count} answered sentence{'s' * (count > 1)}," * bool(count)
        key = " The key in OPENAI_API_KEY goes with it" * bool(os.environ.get("OPENAI_API_KEY"))
        if key:
            key += "." if local or settings.url.startswith("https") else ", unencrypted."
        return (
            f"The cap for {settings.model} is {settings.requests:,} requests, of which "
            f"{self.counts['requests']:,} are made (the option requests=N sets it). Each "
            f"sends a sentence, the labels and their descriptions{shown} to {settings.url}, "
            f"which is {'on this machine' if local else 'not on this machine'}.{key}"
        )

    def _request(
        self, client: "OpenAI", sentence: Sentence, examples: Sequence[Sentence]
    ) -> Reply | Exception:
        import openai

        arguments: dict[str, Any] = {
            "messages": prompts.messages(self.instructions, examples, sentence),
            "response_format": prompts.response_format(self.labels),
            "max_completion_tokens": REPLY_TOKENS + REPLY_TOKENS_PER_WORD * len(sentence),
        }
        try:
            choice = client.chat.completions.create(model=self.settings.model, **arguments).choices[
                0
            ]
            reply = Reply(str(choice.message.content), str(choice.finish_reason))
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise InputError(f"{_cause(error)}. Check the key in OPENAI_API_KEY.") from None
        except openai.NotFoundError as error:
            raise InputError(f"{_cause(error)}. Check the model's name and the address.") from None
        except openai.OpenAIError as error:
            return error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # The client passes on whatever a server sends, such as an error with status 200.
            return ValueError("what it sent is no chat completion")
        write_json(self.folder / self._file(sentence.tokens), {"format": FORMAT, **reply._asdict()})
        return reply

    def _read(self, words: Sequence[str], reply: Reply | None) -> tuple[Suggestion, Counter[str]]:
        silence = [None] * len(words)
        if reply is None:
            return silence, Counter()
        if reply.finish in ("length", "content_filter"):
            return silence, Counter(["cut off"])
        if (names := prompts.names_in(reply.content)) is None:
            return silence, Counter(["malformed"])
        tags, dropped = prompts.placed(names, words, self.labels)
        return tags, Counter(answered=1, dropped=dropped)

    def _stored(self, words: Sequence[str]) -> Reply | None:
        for folder in self._folders:
            with suppress(InputError, KeyError):
                fields = read_json(folder / self._file(words), FORMAT)
                return Reply(fields["content"], fields["finish"])
        return None

    def _file(self, words: Sequence[str]) -> str:
        return f"{fingerprint([self._key, list(words)])}.json"


def summary(model: str, counts: Mapping[str, int]) -> str:
    outcomes = ", ".join(f"{counts.get(key, 0):,} {words}" for key, words in OUTCOMES.items())
    return f"Of {counts.get('requests', 0):,} requests to {model}: {outcomes}."


def require_client() -> None:
    try:
        import openai  # noqa: F401
    except ImportError:
        raise InputError("a chat model needs its client: pip install 'lightdal[llm]'") from None


def _client(settings: ChatSettings) -> "OpenAI":
    """Local servers want no key, but the client insists on one."""
    require_client()
    from openai import DefaultHttpxClient, OpenAI

    key = os.environ.get("OPENAI_API_KEY") or "none"
    if not re.fullmatch("[!-~]+", key):
        raise InputError(
            "the key in OPENAI_API_KEY has a space or a character that is not plain ASCII, "
            "perhaps an invisible one: set it again"
        )
    local = urlsplit(settings.url).hostname in LOCAL
    return OpenAI(
        base_url=settings.url,
        api_key=key,
        timeout=settings.timeout,
        max_retries=settings.retries,
        http_client=DefaultHttpxClient(trust_env=not local),  # No proxy gets what is to stay here.
    )


def _never_sent(error: Exception) -> bool:
    """The cause is an error of the client's own HTTP library, which we do not import."""
    return type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")


def _cause(error: Exception) -> str:
    """Some servers quote the key back."""
    said = str(error).replace(os.environ.get("OPENAI_API_KEY") or "\0", "[the key]")
    return f"The chat model's server: {ascii(said[:300].rstrip('.'))[1:-1]}"
