import base64
import html
import io
import re
import sys
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from lightdal.active.results import Point, Results, Run
from lightdal.report import print_table, tables, write_report
from lightdal.report.comparison import compare

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
NASTY = "<script>$\\frac{$ [red]\x1b[2J 漢"


def run(strategy, seed, scores, *, length=10, target="nl", sources=(), **settings):
    """Seeds differ by much more than strategies do, so only pairing shows a difference."""
    luck = seed * (0.1 + 0.001 * (strategy == "pal"))
    curve = [Point(n, n * length, n * length, s + luck) for n, s in enumerate(scores, 1)]
    return Run(strategy, list(sources), target, seed, settings, curve)


def token_run(strategy, seed, step, extra=(), **settings):
    curve = [
        Point(n, 5000 * n, step * n, score, {"seen": 100_000 * n, **dict(extra)})
        for n, score in enumerate([0.5, 0.795, 0.8], 1)
    ]
    return Run(strategy, [], "nl", seed, settings, curve)


def results(runs, **fields):
    return Results("entity_f1", {"nl": 0.812}, runs, **fields)


@pytest.fixture
def pal():
    runs = [run("random", seed, [0.1, 0.2, 0.3, 0.4]) for seed in range(3)]
    runs += [run("pal", seed, [0.2, 0.4, 0.4, 0.45], length=300) for seed in range(3)]
    runs[3].final = {"token_f1": 0.9, "by_type": {"PER": [0.1, 0.2, 0.333, 1200]}}
    runs[3].examples = [{"tokens": ["Jan", "Smit", "zwijgt"], "tags": ["B-PER", "I-PER", None]}]
    training = [{"episode": n, "source": "en", "score": 0.5, "acceptance": 1 / n} for n in (1, 2)]
    return results(runs, budget=4, notes=["Rewards used labels."], training=training)


def cells(table):
    return {
        arm.label: dict(zip(table.headers, (" ".join(c).strip() for c in row), strict=True))
        for arm, row in table.rows
    }


def test_the_headline_pairs_by_seed(pal):
    assert cells(tables.headline(compare(pal)[0]))["pal"] == {
        "Entity F1": "55.1 ±25.1",
        "vs random": "+5.1 ±0.2 better",
        "Tokens read": "1,200",
        "Curve area": "36.6",
        "Cost to match": "50%",
    }


def test_the_page_is_self_contained(pal, tmp_path):
    page = write_report(pal, tmp_path).read_text("utf-8")
    files = {path.name: path.read_bytes() for path in (tmp_path / "plots").iterdir()}
    assert set(files) == {"nl-curves.png", "nl-differences.png", "training.png"}
    embedded = re.findall('src="data:image/png;base64,(.*?)"', page)
    assert {base64.b64decode(image) for image in embedded} == set(files.values())
    assert not re.search('(src|href)="(?!data:|#)', page)
    for text in ("Rewards used", "ceiling 81.2", "PER (1,200)", "33.3", "<mark>Jan Smit<b>PER"):
        assert text in page


def test_users_text_stays_text(tmp_path, capsys):
    target = f"../../{NASTY}"
    runs = [run(name, 0, [0.1, 0.2], target=target) for name in ("random", f"_{NASTY}")]
    runs[1].examples = [{"tokens": [NASTY], "tags": [f"B-{NASTY}"], "query": NASTY}]
    runs[1].notes, runs[1].settings = [NASTY], {NASTY: NASTY}
    runs[1].final = {"by_type": {NASTY: {"precision": 1, "recall": 1, "f1": 1, "support": 1}}}
    nasty = results(runs, notes=[NASTY], training=[{"source": NASTY, NASTY: 1.0}])

    page = write_report(nasty, tmp_path / "out").read_text("utf-8")
    assert "<script" not in page
    assert "<script>$\\frac{$ [red]\\x1b[2J 漢" in html.unescape(page)
    assert {path.parent.name for path in tmp_path.rglob("*.png")} == {"plots"}
    print_table(nasty)
    printed = capsys.readouterr().out
    assert "[red]\\x1b[2J" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize("columns", [80, 30])
def test_numbers_are_never_cut(pal, columns, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(columns))
    more = [replace(r, strategy=name) for r in pal.runs[:3] for name in ("entropy", "long" * 20)]
    pal.runs += [*more, *(token_run(name, 0, 100_000) for name in ("dagger", "leaqi"))]
    print_table(pal)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert "…" not in printed
    for comparison in compare(pal):
        for _, row in tables.headline(comparison).rows:
            assert all(f"{cell.value} " in printed.replace("\n", " ") for cell in row)


def test_an_ascii_pipe_is_no_obstacle(pal, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "ascii"))
    print_table(replace(pal, notes=["漢"]))
    assert b"55.1 +-25.1" in raw.getvalue()


def test_one_batch_with_one_seed_and_no_baseline(tmp_path):
    cold = results([run("pal", 0, [0.7]), run("empty", 0, [])], zero_label={"nl": 0.66})
    assert cells(tables.headline(compare(cold)[0])) == {
        "pal": {"Entity F1": "70.0", "Tokens read": "10"}
    }
    page = write_report(cold, tmp_path).read_text("utf-8")
    assert "1 seed, so no intervals · no labels 66.0" in page
    assert not re.search(r"\bnan\b", re.sub('src=".*?"', "", page))


def test_a_rerun_removes_its_old_plots_and_no_others(pal, tmp_path):
    write_report(pal, tmp_path)
    Figure().savefig(tmp_path / "plots/my-curves.png")
    write_report(results([run("random", 0, [0.1, 0.2], target="de")]), tmp_path)
    assert {path.stem for path in (tmp_path / "plots").iterdir()} == {"de-curves", "my-curves"}


def test_no_runs(tmp_path):
    assert "No run has a score" in write_report(results([]), tmp_path).read_text("utf-8")


def test_token_level_learners_get_their_own_section(tmp_path):
    extra = {"type_ii_error": 0.25, "wrong_guide_labels": 0.01}
    runs = [run("random", seed, [0.1, 0.2, 0.3][seed:]) for seed in range(2)]
    runs += [token_run("dagger", seed, 100_000) for seed in range(2)]
    runs += [token_run("leaqi", 0, step, extra, b=b) for b, step in [(0.5, 4000), (0, 0)]]
    _, tokens = compare(results(runs))
    assert cells(tables.headline(tokens))["leaqi b=0.5"] == {
        "Entity F1": "80.0",
        "vs dagger": "+0.0",
        "Seeds": "1",
        "Expert queries": "12,000",
        "Words asked": "4.0%",
        "Tokens read": "15,000",
        "Queries to 99%": "8,000",
    }
    assert cells(tables.further(tokens))["leaqi b=0.5"]["Type II error, %"] == "25.0"
    write_report(results(runs), tmp_path)
    assert {path.stem for path in (tmp_path / "plots").iterdir()} == {
        "nl-curves",
        *(f"nl-tokens-{name}" for name in ("queries", "reading", "guide", "differences")),
    }


def test_each_variant_is_paired_with_the_baseline_like_it():
    runs = [
        run(name, 0, [score + size / 100], size=size, l2=1, sources=[source])
        for name, score in [("random", 0.5), ("margin", 0.6)]
        for size, source in [(1, "en"), (5, "en"), (5, "de")]
    ]
    rows = cells(tables.headline(compare(results(runs))[0]))
    assert {label: row["vs random"] for label, row in rows.items() if row["vs random"]} == {
        f"margin size={size} from {source}": "+10.0"
        for size, source in [(1, "en"), (5, "en"), (5, "de")]
    }


def test_notes_are_not_repeated_for_each_seed(pal):
    for one in pal.runs:
        one.notes = ["The pool ran out."]
        one.notes += [f"Took {one.seed + 5} skipped."] * (one.strategy == "pal")
    pal.runs[0].notes.append("No entities.")
    assert compare(pal)[0].notes() == [
        "random, pal: The pool ran out.",
        "random: No entities. (1 of 3 seeds)",
        "pal: Took 5 skipped. (seed 0; likewise in 2 more)",
    ]
