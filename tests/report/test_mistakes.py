import re
from collections import Counter
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pytest

from lightdal import Sentence, read_corpus, train
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.corpus.corpus import FileCorpus
from lightdal.metrics.corpora import score_corpus
from lightdal.report.mistakes import Mistakes

ROWS = """Jan B-PER B-PER|Smit I-PER I-PER|left O O|Acme B-ORG B-LOC|for O O|New B-LOC O
|York I-LOC B-LOC|and O O|Bank B-ORG O|of I-ORG O|Oslo I-ORG B-LOC|with O O|Li B-PER O|on O O
|Monday O B-ORG"""


def columns(path, rows, *kept):
    cells = [row.split() for row in rows.split("|")]
    lines = (" ".join(row[i] for i in kept or range(3)) if row else "" for row in cells)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def table(page, section):
    """Each row's other cells, by its first."""
    part = page.split(f'<section id="{section}">')[1].split("</section>")[0]
    rows = (re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.S) for row in part.split("<tr")[1:])
    cells = ([unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in rows)
    return {row[0]: [cell for cell in row[1:] if cell] for row in cells}


@pytest.fixture
def report(tmp_path):
    def report(*arguments):
        assert main(["score", *map(str, arguments), "--report", str(tmp_path / "r.html")]) == 0
        return (tmp_path / "r.html").read_text(encoding="utf-8")

    return report


def test_each_kind_of_mistake_is_counted_and_shown(report, tmp_path):
    page = report(columns(tmp_path / "both.txt", ROWS))
    assert [row[1] for row in table(page, "kinds").values()] == ["Count", *"11111"]
    assert table(page, "labels")["ORG"] == ["2", "0.0", "0.0", "0.0", *"10101"]
    assert table(page, "labels")["PER"] == ["2", "100.0", "50.0", "66.7", *"00010"]
    matrix = table(page, "confused")
    assert matrix["Gold ↓ predicted →"] == ["ORG", "PER", "LOC", "missed"]
    assert (matrix["ORG"], matrix["spurious"]) == (["0", "·", "2", "·"], ["1", "·", "·"])
    edges = re.sub("</?(b|bdi)>", "", page.split('id="edges"')[1].split("<h3")[0])
    assert "for <mark>New YorkLOC</mark> and" in edges
    assert "for New <mark>YorkLOC</mark> and" in edges
    assert "are not known" in page


@pytest.mark.parametrize("strict", [False, True])
def test_the_counts_are_those_of_a_word_by_word_oracle(strict):
    def entities(tags):
        found = []
        for i, tag in enumerate(tags):
            if tag[0] == "I" and found and found[-1][0] == tag[2:] and i - 1 in found[-1][1]:
                found[-1][1].add(i)
            elif tag[0] == "B" or (tag[0] == "I" and not strict):
                found.append((tag[2:], {i}))
        return found

    rng = np.random.default_rng(0)
    names, chances = ["O", "B-A", "I-A", "B-B", "I-B"], [0.3, 0.25, 0.1, 0.25, 0.1]
    sides = rng.choice(names, (2, 300, 9), p=chances).tolist()
    expected = Counter()
    for ours, theirs in zip(*(map(entities, side) for side in sides), strict=True):
        for label, words in ours:
            near = [other for other, places in theirs if places & words]
            tests = {
                "right": (label, words) in theirs,
                "type": any(places == words for _, places in theirs),
                "edges": label in near,
                "both": near,
                "missed": True,
            }
            expected[label, next(kind for kind, holds in tests.items() if holds)] += 1
        covered = {i for _, words in ours for i in words}
        expected.update((label, "spurious") for label, words in theirs if not words & covered)
    gold, found = (
        FileCorpus([Sentence(["w"] * 9, tags) for tags in side], "text", notes=()) for side in sides
    )
    summary = score_corpus(gold, found, strict=strict)
    page = Mistakes(gold, found, summary, None, strict)
    assert page.by_label == expected
    assert len(expected) == 12
    assert page.counts["right"] / page.support == pytest.approx(summary.recall)


def test_words_without_a_gold_tag_stay_in_the_context(report, tmp_path):
    words = ["Ann", "met", "Bo"]
    write_corpus([Sentence(words, [None, "O", "B-PER"])], "jsonl", tmp_path / "gold.jsonl")
    write_corpus([Sentence(words, ["B-PER", "O", "O"])], "jsonl", tmp_path / "ours.jsonl")
    page = report(tmp_path / "gold.jsonl", tmp_path / "ours.jsonl")
    assert "Ann met <mark>Bo<" in page
    assert table(page, "kinds")["Spurious"][1] == "0"


def test_seen_names_come_from_the_option_or_else_the_train_split(report, tmp_path):
    gold, ours = columns(tmp_path / "en.testb", ROWS, 0, 1), columns(tmp_path / "ours", ROWS, 0, 2)
    other = columns(tmp_path / "de.train", "Li B-PER|is O|Jan B-PER", 0, 1)
    assert "are not known" in report(gold, ours)
    columns(tmp_path / "en.train", "JAN B-PER|SMIT I-PER|Li O|Oslo B-LOC", 0, 1)
    seen = table(report(gold, ours), "seen")
    assert seen["All"] == ["1", "50.0", "100.0", "66.7", "4", "0.0", "0.0", "0.0"]
    assert table(report(gold, ours, "--train", other), "seen")["PER"][:3] == ["1", "0.0", "0.0"]


def test_a_tagger_remembers_its_names_and_does_not_spell_them(report, tmp_path):
    sample = read_corpus("sample/en")
    train(sample.train[:30], tmp_path / "t", encoder="hashed", effort="quick")
    write_corpus(sample.train[:30], "conll", tmp_path / "known.conll")
    write_corpus(sample.test, "conll", tmp_path / "gold.conll")
    assert main(["tag", "sample/en", f"--tagger={tmp_path}/t", f"--out={tmp_path}/p.conll"]) == 0
    by_text, *others = (
        table(report(*arguments), "seen")
        for arguments in (
            ["sample/en", tmp_path / "p.conll", "--train", tmp_path / "known.conll"],
            ["sample/en", tmp_path / "p.conll", "--train", tmp_path / "t"],
            [tmp_path / "gold.conll", "--tagger", tmp_path / "t"],
        )
    )
    assert others == [by_text, by_text]
    whole_split = table(report("sample/en", tmp_path / "p.conll"), "seen")
    assert 0 < int(by_text["All"][0]) < int(whole_split["All"][0])


def test_for_a_tagger_that_remembers_no_names_the_train_split_stands_in(report, tmp_path):
    gold = columns(tmp_path / "test.conll", "Anna PER|is O|in O|New LOC|York LOC", 0, 1)
    known = columns(tmp_path / "train.conll", "Anna PER|is O|in O|Oslo LOC", 0, 1)
    tagger = train(gold, tmp_path / "t", encoder="hashed", effort="quick")
    replace(tagger, training=None).save(tmp_path / "t")  # As version 0.1 saved it.
    page = report(gold, "--tagger", tmp_path / "t")
    assert (table(page, "seen")["All"][0], known.name in page) == ("1", True)


def test_parts_of_speech(report, tmp_path):
    rows = "The DET DET|run NOUN VERB|ends VERB VERB||A DET DET|run NOUN VERB"
    known = columns(tmp_path / "known.txt", "the DET|ends NOUN", 0, 1)
    page = report(columns(tmp_path / "both.txt", rows), "--train", known)
    assert table(page, "seen")["All"] == ["2", "100.0", "3", "33.3"]
    assert table(page, "confused")["NOUN"] == ["·", "0", "2"]
    assert "2 times" in page
    assert "Spurious" not in page


def test_text_stays_text_and_the_page_stays_small(report, tmp_path):
    odd = ["<script>alert(1)</script>", "\u202eשלום", "x" * 2000]
    for name, shift in (("gold", 0), ("ours", 1)):
        tags = ([f"B-<img>{(n + shift) % 300}", "O", "O", "O"] for n in range(400))
        text = [Sentence([f"name{n}", *odd], each) for n, each in enumerate(tags)]
        write_corpus(text, "jsonl", tmp_path / f"{name}.jsonl")
    page, elements = report(tmp_path / "gold.jsonl", tmp_path / "ours.jsonl"), set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: elements.add(tag)
    parser.feed(page)
    assert "mark" in elements
    assert not elements & {"script", "img"}
    assert "&lt;script&gt;alert(1)&lt;/script&gt; \\u202eשלום" in page
    assert "100 of 400" in page
    assert len(page) < 250_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--report", "both.txt"], "would be lost"),
        (["--report", "."], "is a folder"),
        (["--report", "-"], "name a file"),
        (["--train", "both.txt"], "add --report"),
        (["both.txt", "--tagger", "shipped"], "name no others"),
    ],
)
def test_mistaken_options(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    before = columns(tmp_path / "both.txt", ROWS).read_text()
    assert main(["score", "both.txt", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "both.txt").read_text() == before
