"""From accepting a sentence to seeing the next, in Chromium, on a large project.

    python benchmarks/page_speed.py DIR [--sentences N] [--labelled N] [--encoder E] [--wait]

The project, of generated text, is made in DIR once and then used again; `--prepare` stops there.
Without `--wait` it is made as by `init --no-wait`, so the server is encoding while it is timed.
The clock runs in the page, from the key to the frame after the one that draws the next sentence.
That includes the answer's way to the disk. Every answer starts a refit, and the page takes
the next one 0.3 s later at the earliest. The browsers share the server's processors.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from threading import Thread

import numpy as np
from corpora import line
from labelling_speed import LABELS, generated
from page_driver import ask, chromium, open_page, served
from playwright.sync_api import Page

from lightdal import Project, Sentence, Workspace

PERSON = """([count, pause]) => { window.waits = (async () => {
  const rest = (ms) => new Promise((resume) => setTimeout(resume, ms));
  const card = document.querySelector(".card"), waits = [];
  const shown = () => card.querySelector(".editor");
  while (waits.length < count) {
    await rest(pause * (0.5 + Math.random()));
    while (card.matches(".fresh")) await rest(5);
    const old = shown().dataset.id, start = performance.now();
    await new Promise((resume) => {
      const watch = new MutationObserver(() => {
        if (shown().dataset.id !== old) resume(watch.disconnect());
      });
      watch.observe(card, { childList: true });
      shown().dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    });
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    waits.push(performance.now() - start);
  }
  return waits;
})() }"""


def prepare(args: argparse.Namespace) -> None:
    gold = generated(args.sentences)
    Project.init(
        args.folder, map(Sentence, gold), LABELS, encoder=args.encoder, no_wait=not args.wait
    )
    with Workspace(args.folder, live=True) as space:
        batch = [offer.sentence for offer in space.next_batch(args.labelled, strategy="random")]
        space.submit(replace(each, tags=tuple(gold[each.tokens])) for each in batch)


def measure(case: str, pages: list[Page], answers: int, pause: int, address: str) -> None:
    for page in pages:
        page.evaluate(PERSON, [answers // len(pages), pause])
    waits = [wait for page in pages for wait in page.evaluate("window.waits")]
    encoded = ask(address, "news")["tally"]["encoded"]
    figures = (f"{x:.0f} ms" for x in np.percentile(waits, [50, 95, 100]))
    line(case, len(waits), *figures, f"{encoded:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder")
    for name, default in ("sentences", 100_000), ("labelled", 1000), ("answers", 100):
        parser.add_argument(f"--{name}", type=int, default=default)
    for name in "wait", "prepare":
        parser.add_argument(f"--{name}", action="store_true")
    args = parser.parse_args()
    if not args.folder.exists():
        prepare(args)
    if args.prepare:
        return
    start = time.perf_counter()
    with served(args.folder) as address, chromium() as browser:
        pages = [open_page(browser, address, "person 0")]
        print(f"The first sentence showed {time.perf_counter() - start:.1f} s after the command.\n")
        line("Who", "Answers", "Median", "95th percentile", "Longest", "Encoded")
        measure("One person, an answer every 0.5 s", pages, args.answers, 500, address)
        measure("One person, as fast as the page allows", pages, args.answers, 0, address)
        (scoring := Thread(target=ask, args=(address, "status"))).start()
        measure("One person, while Progress is computed", pages, args.answers // 2, 200, address)
        scoring.join()
        pages += [open_page(browser, address, f"person {n}") for n in range(1, 10)]
        measure("Ten people, each every 2 s", pages, 3 * args.answers, 2000, address)


if __name__ == "__main__":
    main()
