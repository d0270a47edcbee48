"""Cutting text into tokens, in any script."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice

import regex

from lightdal.corpus.limits import SENTENCE_TOKENS, check_sentence
from lightdal.corpus.sentence import Sentence

# Scripts written without spaces get a token per character: entities can then start anywhere.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
TOKEN = regex.compile(
    rf"""
    [A-Za-z]++(?=\ )                                    # most words: first only for speed
    | (?:https?://|www\.)[^\s<>"{UNSPACED}，。]*[[\w/=]--[{UNSPACED}]]
    | [A-Za-z0-9][A-Za-z0-9._+\-]{{0,63}}+@[A-Za-z0-9\-]++(?:\.[A-Za-z0-9\-]++)++
    | \d++(?:[.,:]\d++)++                               # 1,234.5 and 12:30
    | (?:[\p{{Lu}}\p{{Ll}}]\.){{2,10}}+(?!\w)             # U.S. and e.g.
    | (?:[Lcdjlmnst]|qu|[dn][ae]ll|all|sull)['’](?=\p{{L}}{{2}})   # l' before Europe
    | ['’][sS](?!\w)                                    # 's after Anna
    | [\#@]?[[\p{{L}}\p{{N}}_]--[{UNSPACED}]]
      (?:[[\w\p{{N}}\u00ad]--[{UNSPACED}]]++
        | (?<=\p{{Hebrew}})(?:\u05f3|["\u05f4](?=\p{{Hebrew}}))     # geresh and gershayim
        | (?<=[lL])·(?=[lL])                            # col·legi
        | (?:[\-&]|['’](?![sS](?!\w)))(?=[[\p{{L}}\p{{N}}]--[{UNSPACED}]]))*+
    | \.++ | -++
    | [!?]{{2,}}+ | ([*=~+\#<>|^/─━═•])\1{{2,}}+          # ?! and a ruled line
    | (?![\s\x1c-\x1f\p{{GCB=Prepend}}])\X              # an emoji with its modifiers is one token
    | [^\s\x1c-\x1f]
    """,
    regex.VERBOSE | regex.V1,
)
JOINED = regex.compile(r"[\p{M}\p{Emoji_Modifier}\u200d]|(?<=\u200d)")
CUT = "words cut in two where a span starts or ends"


def token_bounds(text: str, where: str) -> list[tuple[int, int]]:
    """Stops one token past the limit, which `Sentence` then refuses."""
    check_sentence(where, 0, len(text))
    return [match.span() for match in islice(TOKEN.finditer(text), SENTENCE_TOKENS + 1)]


def cut(text: str, bounds: list[tuple[int, int]], edges: Iterable[int]) -> list[tuple[int, int]]:
    """Part any token that has one of `edges` inside it, though never a letter from its accent."""
    parts = bounds.copy()
    for edge in edges:
        i = bisect_left(parts, (edge, 0)) - 1
        if i >= 0 and edge < parts[i][1] and not JOINED.match(text, edge):
            parts[i : i + 1] = (parts[i][0], edge), (edge, parts[i][1])
    return parts


def tokenize(text: str) -> Sentence:
    """The whole of `text` as one sentence."""
    bounds = tuple(token_bounds(text, ""))
    return Sentence(tuple(text[a:b] for a, b in bounds), text=text, bounds=bounds)
