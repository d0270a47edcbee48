"""A scripted annotator gives a corpus's own labels through the page, and in batches.

    python benchmarks/page_trial.py [--corpus conll2002/nl] [--seeds 5] [--tokens 3000]

Both ways get the same project and the same number of tokens, the evaluation sample's included.
The delivered taggers are scored on the test split. The first seed's annotator works in Chromium,
with exactly the actions that are counted, and each answer on disk is checked against the corpus.
The others speak to the page's routes.

An action is a key, a click or a drag. A missing or wrong entity takes a drag and its label's key,
which replaces the suggestions under it. Any other wrong suggestion takes a click on its cross.
Enter accepts. Actions are counted on the sentences that the strategy chose.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from corpora import dataset, line
from labelling_speed import Gold, answer
from page_driver import READY, ask, chromium, open_page, served
from playwright.sync_api import Page

from lightdal import load_tagger
from lightdal.corpus import Sentence, read_corpus
from lightdal.corpus.sentence import runs
from lightdal.encoders import DEFAULT_ENCODER, cached_views, open_encoder
from lightdal.metrics import Scorer
from lightdal.project import Project
from lightdal.report.statistics import estimate

Run = tuple[int, int, str]
SHOWN = """[...document.querySelectorAll(".editor mark")].map((mark) => {
  const start = Number(mark.dataset.start);
  const length = mark.querySelectorAll(".word").length;
  return [start, start + length, mark.querySelector(".tag").innerText];
})"""
PAUSE_SECONDS = 0.3
"""Far less than a person needs, so the tagger has less time to catch up than it would have."""


def edits(suggested: list[Run], right: list[Run]) -> tuple[list[Run], list[Run]]:
    """The spans to remove, and those to mark."""
    missing = [run for run in right if run not in suggested]
    wrong = [run for run in suggested if run not in right]
    return [w for w in wrong if not any(w[0] < m[1] and m[0] < w[1] for m in missing)], missing


def actions(suggested: list[Run], right: list[Run]) -> int:
    removed, marked = edits(suggested, right)
    return len(removed) + 2 * len(marked) + 1


def perform(page: Page, removed: list[Run], marked: list[Run]) -> None:
    def point(token: int, side: int) -> tuple[float, float]:
        find = (
            "e => { e.scrollIntoView({block: 'nearest'}); return e.getClientRects()[0].toJSON() }"
        )
        box = page.locator(".editor .word").nth(token).evaluate(find)
        return box["x"] + box["width"] * (0.5 + side * 0.3), box["y"] + box["height"] / 2

    for start, *_ in removed:
        page.mouse.move(*point(start, 0))
        cross = page.locator(f"mark[data-start='{start}'] [data-part=remove]").bounding_box()
        assert cross
        page.mouse.click(cross["x"] + 4, cross["y"] - 6)
    for start, end, label in marked:
        page.mouse.move(x := point(start, -1)[0], y := point(start, -1)[1])
        page.mouse.down()
        page.mouse.move(x + 9, y)  # So that it is no click, however short the word.
        page.mouse.move(*point(end - 1, 1))
        page.mouse.up()
        entry = page.locator(".labels button", has=page.get_by_text(label, exact=True))
        page.keyboard.press(entry.locator("kbd").inner_text())
    page.keyboard.press("Enter")
    page.wait_for_selector(READY)


def label(address: str, gold: Gold, tokens: int, page: Page | None) -> Counter[str]:
    tally = Counter[str]()
    while offer := ask(address, "offer")["offer"]:
        sentence = offer["sentence"]
        if (tokens := tokens - len(sentence["tokens"])) < 0:
            break
        right = runs(gold[tuple(sentence["tokens"])])
        if page:
            suggested = [tuple(run) for run in page.evaluate(SHOWN)]
            perform(page, *edits(suggested, right))
        else:
            suggested = [tuple(span.values()) for span in sentence["spans"] or ()]
            time.sleep(PAUSE_SECONDS)
            spans = [dict(zip(("start", "end", "label"), run, strict=True)) for run in right]
            ask(address, "answer", id=sentence["id"], spans=spans)
        if offer["reason"] == "chosen":
            tally.update(entities=len(right), sentences=1, bare=actions([], right))
            tally.update(helped=actions(suggested, right), right=set(suggested) == set(right))
    return tally


def through_the_page(project: Project, gold: Gold, tokens: int, in_browser: bool) -> Counter[str]:
    with served(project.folder) as address:
        if in_browser:
            with chromium() as browser:
                tally = label(address, gold, tokens, open_page(browser, address, "script"))
        else:
            tally = label(address, gold, tokens, None)
    project.export(out := project.folder.parent / "labels.jsonl")  # It also saves the tagger.
    assert all(list(each.tags or ()) == gold[each.tokens] for each in read_corpus(out))
    return tally


def in_batches(project: Project, gold: Gold, tokens: int, size: int) -> None:
    for _ in range(tokens // size):
        project.select(size, batch := project.folder / "batch.jsonl", unit="tokens")
        answer(batch, gold)
        project.teach(batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="conll2002/nl")
    parser.add_argument("--split", default="test")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    for name, default in ("seeds", 5), ("tokens", 3000), ("batch", 500), ("words", 20_000):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    data = dataset(args.corpus, args.split, args.words)
    assert data.test
    gold: dict[tuple[str, ...], Any] = {each.tokens: list(each.tags or ()) for each in data.pool}
    scorer = Scorer(data.gold(data.test), data.tagset)
    test = cached_views(open_encoder(args.encoder), [each.tokens for each in data.test])

    def score(project: Project) -> float:
        return 100 * scorer(load_tagger(project.folder / "tagger").lattice(test).best_tags())

    scores, tally = [], Counter[str]()
    for seed in range(args.seeds):
        with tempfile.TemporaryDirectory() as name:
            texts, labels = map(Sentence, gold), data.tagset.labels
            page = Project.init(Path(name, "page"), texts, labels, encoder=args.encoder, seed=seed)
            batches = Project(shutil.copytree(page.folder, Path(name, "batches")))
            tally += through_the_page(page, gold, args.tokens, in_browser=seed == 0)
            in_batches(batches, gold, args.tokens, args.batch)
            scores.append((score(page), score(batches)))
        print(f"seed {seed}: page {scores[-1][0]:.1f}, batches {scores[-1][1]:.1f}", flush=True)
    ours, theirs = np.array(scores).T
    lead = estimate(ours - theirs)
    line("Corpus", "Page", "Batches", "The page's lead", "Actions an entity", "Without", "Right")
    line(
        *(args.corpus, ours.mean(), theirs.mean(), f"{lead.mean:+.1f} ± {lead.margin:.1f}"),
        *(f"{tally[way] / tally['entities']:.2f}" for way in ("helped", "bare")),
        f"{tally['right'] / tally['sentences']:.0%}",
    )


if __name__ == "__main__":
    main()
