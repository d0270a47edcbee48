"""Runs each page's commands and snippets in order, made small and with no download."""

import re
import shlex
from functools import cache
from itertools import chain
from pathlib import Path

import pytest

from lightdal.cli import main
from lightdal.corpus import read, sample

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
OWN_TEST = {"docs/labelling.md"}  # Its walk-through needs an annotator: see tests/project.
SEQUELS = {"docs/taggers.md": ["docs/entities.md", "docs/shipping.md"]}  # They use its tagger.
REAL_DATA = re.compile(r"conll200\d/|uner/|ud/|wnut17|scienceie|paper/|shipped_|\bmy-\w+\.")
SMALL = {
    "simulate": "--seeds 1 --jobs 1",
    "bilingual.yaml": "--data.budget 4 --data.seeds 1 --data.jobs 1 --data.targets [sample/nl]",
    "leaqi.yaml": "--data.budget 100 --data.seeds 1 --data.jobs 1",
    "guided.yaml": "--data.budget 100 --data.seeds 1 --data.jobs 1",
    "tagger.yaml": "",
}
SMALL |= dict.fromkeys(
    ["multilingual.yaml", "cold_start.yaml", "ranker.yaml"], SMALL["bilingual.yaml"]
)


def name(page):
    return page.relative_to(ROOT).as_posix()


def steps(page):
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "python":
            yield block
            continue
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line.removeprefix("./run "), comments=True)
            if words[:1] == ["lightdal"] and not REAL_DATA.search(" ".join(words)):
                yield words[1:]


def begins_a_run(page):
    elsewhere = OWN_TEST.union(*SEQUELS.values())
    return name(page) not in elsewhere and any(steps(page))


def made_small(words):
    if "--config" in words:
        config = words[words.index("--config") + 1]
        return [*words, *SMALL[config].split(), "--trainer.max_epochs", "1"]
    return [*words, *SMALL.get(words[0], "").split()]


@pytest.mark.parametrize("page", list(filter(begins_a_run, PAGES)), ids=name)
def test_the_page_works_as_typed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # So that what seed_everything sets is undone.
    monkeypatch.setattr("lightdal.active.task.DEFAULT_ENCODER", "hashed")
    monkeypatch.setattr(sample, "generate", lambda *args, whole=sample.generate: whole(*args)[:100])
    # A cache of its own, so that the small sample reaches no other test.
    monkeypatch.setattr(read, "_generated", cache(read._generated.__wrapped__))
    names = {}
    sequels = [ROOT / sequel for sequel in SEQUELS.get(name(page), [])]
    for step in chain.from_iterable(map(steps, [page, *sequels])):
        if isinstance(step, str):
            exec(step, names)
        else:
            assert main(made_small(step)) == 0, step


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [name(page) for page in PAGES[1:] if f"({name(page)})" not in readme] == []
