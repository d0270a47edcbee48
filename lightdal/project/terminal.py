"""The screen and the keys of `annotate`."""

import sys
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

from rich.console import Console, Group
from rich.text import Text

from lightdal.corpus.sentence import runs
from lightdal.project.session import Prompt, Session
from lightdal.screen import harmless

ACCEPT = ("\r", "\n", "\r\n", " ")
QUIT = ("q", "\x04")
UNDO = ("u", "\x7f", "\b")
RESERVED = "oqsu"
CONTEXT = 40
"""Tokens shown on either side of the one in question."""


def label_keys(labels: Sequence[str]) -> dict[str, str]:
    """A letter for each label, from its own name if possible. Tab reaches any that get none."""
    keys: dict[str, str] = {}
    for label in labels:
        letters = (c for c in label.lower() + ascii_lowercase if c in ascii_lowercase)
        if key := next((c for c in letters if c not in RESERVED and c not in keys), None):
            keys[key] = label
    return keys


def converse(session: Session, keys: Iterable[str], console: Console) -> None:
    """An answer is on disk before the next question shows."""
    tagset, pressed, remark = session.store.tagset, iter(keys), ""
    letters = label_keys(tagset.labels)
    answers = {"o": "O"} | {key: f"B-{label}" for key, label in letters.items()}
    answers |= {key.upper(): f"I-{label}" for key, label in letters.items()}
    while prompt := session.prompt:
        with console:  # One write, so that the screen does not flicker.
            console.clear()
            console.print(screen(prompt, session.answered, letters, remark))
        key, remark = next(pressed, QUIT[0]), ""
        if key in QUIT:
            return
        if tag := prompt.suggestion if key in ACCEPT else answers.get(key):
            if prompt.fits(tag):
                session.answer(tag)
            else:
                remark = f"{tag} does not fit the word before or after. u takes an answer back."
        elif key == "\t":
            code = tagset.codes[prompt.suggestion]
            others = (*tagset.names[code + 1 :], *tagset.names)
            session.prompt = prompt._replace(suggestion=next(filter(prompt.fits, others)))
        elif key == "." and prompt.for_evaluation:
            session.no_more_entities()
        elif key == "s":
            session.skip()
        elif key not in UNDO:
            remark = "That key does nothing here."
        elif not session.undo():
            remark = "There is nothing to undo."


def screen(prompt: Prompt, answered: int, letters: dict[str, str], remark: str) -> Group:
    kind = "evaluation sample: every word is asked" if prompt.for_evaluation else "in doubt"
    word = prompt.sentence.tokens[prompt.position]
    labels = "   ".join(f"{key} {label}" for key, label in letters.items())
    rest = "   . no more entities in this sentence" * prompt.for_evaluation
    return Group(
        _plain(f"Answer {answered + 1}, sentence {prompt.sentence.id} ({kind})\n", "dim"),
        _sentence(prompt),
        _plain(f"\n{labels}   o no entity{rest}"),
        _plain("A small letter starts an entity; its capital continues one.", "dim"),
        _plain("Tab next tag   s skip sentence   u undo   q quit\n", "dim"),
        _plain(remark, "yellow"),
        _plain(f"{word}: Enter for {_meaning(prompt.suggestion)} >", "bold"),
    )


def _meaning(tag: str) -> str:
    if tag == "O":
        return "O (no entity)"
    return f"{tag} ({'starts' if tag[0] == 'B' else 'continues'} {tag[2:]})"


def _sentence(prompt: Prompt) -> Text:
    """Brackets mark the token too, for terminals without colour."""
    text, bounds = prompt.sentence.layout()
    first, last = max(prompt.position - CONTEXT, 0), min(prompt.position + CONTEXT, len(bounds) - 1)
    ends = {end - 1: kind for _, end, kind in runs(prompt.tags)}
    shown = _plain("... " * (first > 0))
    for i in range(first, last + 1):
        word, tag = text[slice(*bounds[i])], prompt.tags[i]
        shown.append(" " * (i > first and bounds[i][0] > bounds[i - 1][1]))
        if i == prompt.position:
            shown.append(_plain(f"[{word}]", "bold reverse"))
        else:
            named = f"{word}/{ends[i]}" if i in ends else word
            shown.append(_plain(named, "" if tag in (None, "O") else "cyan"))
    return shown.append(" ..." * (last < len(bounds) - 1))


def _plain(text: str, style: str = "") -> Text:
    """Never markup, never an escape sequence, and only what the terminal can carry."""
    encoding = sys.stdout.encoding or "utf-8"
    return Text(harmless(text).encode(encoding, "backslashreplace").decode(encoding), style)
