"""The tables of docs/pal.md: every pair of the PAL paper's Table 1, on CoNLL.

    LIGHTDAL_DATA=... python benchmarks/pal_table.py [--out runs/paper] [--only NAME,NAME]

Each policy is trained once. Stop it at any time: finished episodes and runs are kept.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from lightdal.active.results import Results, Run
from lightdal.report.statistics import cost_to_match, final_score, paired_difference

CORPORA = {"de": "conll2003/de", "nl": "conll2002/nl", "es": "conll2002/es"}
BUDGET = 200
NO_BASELINES = ["--data.baselines", "[]"]  # The same tagger and seeds: those of `bilingual` serve.


def experiments(out: Path) -> Iterator[tuple[str, list[str]]]:
    def fit(config: str, *more: str) -> list[str]:
        return ["fit", "--config", f"paper/{config}.yaml", *more]

    yield "bilingual", fit("bilingual")
    for target in CORPORA:
        yield f"multilingual_{target}", fit(f"multilingual_{target}", *NO_BASELINES)
    for source, corpus in CORPORA.items():
        first, second = (language for language in CORPORA if language != source)
        pairs = f"--data.sources [{corpus}] --data.targets [{CORPORA[first]},{CORPORA[second]}]"
        yield f"cold_start_from_{source}", fit(f"cold_start_{first}", *pairs.split())
    yield (
        "40_dimensions",
        fit("bilingual", "--data.dimensions", "40", "--data.baselines", "[random,entropy]"),
    )
    frozen = ["--model.policy", str(out / "bilingual/policy"), "--model.fine_tune", "false"]
    yield "frozen", ["test", *fit("bilingual", *frozen, *NO_BASELINES)[1:]]
    wide = ["--data.dimensions", "768", "--data.baselines", "[random]", "--data.jobs", "1"]
    yield "768_dimensions", ["test", *fit("bilingual", *frozen, *wide)[1:]]


def run(arguments: list[str], folder: Path) -> None:
    if (checkpoint := folder / "checkpoints/last.ckpt").exists():
        arguments = [*arguments, "--ckpt_path", str(checkpoint)]
    command = [sys.executable, "-m", "lightdal", *arguments, "--trainer.default_root_dir", folder]
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)


def runs_of(results: Results, strategy: str, language: str) -> list[Run]:
    return [r for r in results.runs if (r.strategy, r.target) == (strategy, CORPORA[language])]


def row(language: str, name: str, runs: list[Run], baselines: Results) -> str:
    random = runs_of(baselines, "random", language)
    cells = [language, name, f"{100 * mean(map(final_score, runs)):.1f}"]
    for baseline in (random, runs_of(baselines, "entropy", language)):
        gap = paired_difference(runs, baseline) if baseline and runs != baseline else None
        cells.append(f"{100 * gap.mean:+.1f} ± {100 * gap.margin:.1f}" if gap else "")
    cells.append(f"{100 * mean(run.final['token_f1'] for run in runs):.1f}")
    cells.append(f"{mean(run.curve[-1].tokens for run in runs):,.0f}")
    if len(runs[0].curve) == 1:
        cells.append(f"{100 * baselines.zero_label[CORPORA[language]]:.1f}")
    else:
        cost = cost_to_match(runs, random, BUDGET)
        cells.append("never" if cost is None else f"{100 * cost:.0f}")
    return f"| {' | '.join(cells)} |"


def table(title: str, last: str, base: Results, found: dict[str, Results]) -> None:
    """The baselines of `base`, then the policy of each of `found`."""
    print(f"\n### {title}\n")
    print(f"| | Strategy | Entity F1 | vs random | vs entropy | Token F1 | Tokens | {last} |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for language in CORPORA:
        rows = [(name, runs_of(base, name, language)) for name in ("random", "longest", "entropy")]
        for name, results in found.items():
            label = name.removesuffix(f" {language}").removeprefix("cold start ")
            rows.append((f"pal, {label}", runs_of(results, "pal", language)))
        for name, runs in rows:
            if runs:
                print(row(language, name, runs, base))
    print("\nCeilings:", ", ".join(f"{name} {100 * f1:.1f}" for name, f1 in base.ceilings.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/paper"))
    parser.add_argument("--only", help="run just these experiments; the tables show all that exist")
    args, overrides = parser.parse_known_args()
    found: dict[str, Results] = {}
    for name, arguments in experiments(args.out):
        path = args.out / name / "results.json"
        if not path.exists() and (args.only is None or name in args.only.split(",")):
            run([*arguments, *overrides], path.parent)
        if path.exists():
            found[name.replace("_", " ")] = Results.load(path)

    cold = {name: found.pop(name) for name in list(found) if name.startswith("cold")}
    widths = {title: found.pop(title) for title in list(found) if title.endswith("dimensions")}
    if "bilingual" in found:
        table("Bilingual and multilingual", "Cost", found["bilingual"], found)
    if cold:  # Each target's baselines ran beside both of its policies, with equal results.
        runs = {(r.strategy, r.target, r.seed): r for each in cold.values() for r in each.runs}
        base = Results("entity_f1", {}, list(runs.values()))
        for each in cold.values():
            base.ceilings |= each.ceilings
            base.zero_label |= each.zero_label
        table("Cold start", "No labels", base, cold)
    for title, other in widths.items():
        table(title, "Cost", other, {"frozen" if title.startswith("768") else "bilingual": other})


if __name__ == "__main__":
    main()
