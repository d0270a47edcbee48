"""PAL's tables in docs/results/pal.md, on CoNLL.

    LIGHTDAL_DATA=... python benchmarks/pal_table.py [TABLE ...] [--out runs/paper]

Every policy is frozen on the targets. Stop it at any time: checkpoints and finished runs are kept,
and different tables can run side by side.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from corpora import line
from pal_runs import SEEDS_PER_POLICY, Experiment, Laboratory

from lightdal.active.results import Run
from lightdal.active.task import Task
from lightdal.experiment.effort import Good
from lightdal.report.colours import colours_of
from lightdal.report.drawing import add_legend, panels, rendered
from lightdal.report.statistics import cost_to_match, curve_area, estimate, final_score, score_at

CORPORA = {"de": "conll2003/de", "nl": "conll2002/nl", "es": "conll2002/es"}
HEURISTICS = ("random", "longest", "entropy", "mnlp")
SENTENCES = Experiment("paper/bilingual.yaml", {"fine_tune": False})
ONE_POLICY = replace(SENTENCES, policies=1, runs=6).but(18)
TOKENS = replace(SENTENCES, in_rounds=True).but(16, data={"unit": "tokens", "budget": 4000})
EXACT = Experiment("paper/exact.yaml", {"fine_tune": False}, policies=1)
SHORT = replace(EXACT, runs=3).but(
    10, data={"budget": 100, "targets": [CORPORA["de"], CORPORA["nl"]]}
)
"""The size of each step from the paper to the defaults."""
LADDER: dict[str, dict[str, Any]] = {
    "The best of each window": {"selection": "best"},
    "A discount of 0.5": {"gamma": 0.5},
    "Scaled rewards": {"scale_rewards": True},
    "A target network": {"target_rate": 0.003},
    "Exploration": {"epsilon": 0.25},
    "Weight decay on the content": {"content_decay": 100},
    "The summary in the state": {"summary": True},
    "256 dimensions": {"data": {"dimensions": 256}},
    "The ranker's measures in the state": {"state": "both", "imitate": False},
    "No words in the state": {"state": "ranker"},
    "The ranker's bonus": {"imitate": True},
    "Half as many gradient steps": {"updates_per_label": 0.5},
}
Measure = Callable[[Run], float]


def on(target: str, runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.target == target]


def grid(runs: Sequence[Run], measure: Measure) -> np.ndarray:
    """(targets, pairs of seeds, 2), in points. Of three policies, each has one pair."""
    targets = dict.fromkeys(run.target for run in runs)
    rows = [[100 * measure(run) for run in on(name, runs)] for name in targets]
    return np.reshape(rows, (len(rows), -1, SEEDS_PER_POLICY))


def interval(gaps: np.ndarray) -> str:
    """Over the second of three axes."""
    found = estimate(gaps.mean((0, 2)))
    return f"{found.mean:+.1f}" + f" ± {found.margin:.1f}" * (found.seeds > 1)


def repeats(setting: Experiment, runs: Sequence[Run], measure: Measure) -> np.ndarray:
    """For an interval over the policies, or if there is only one, over its runs."""
    count = setting.policies if setting.policies > 1 else len(runs)
    return np.reshape([100 * measure(run) for run in runs], (1, count, -1))


def tokens_read(runs: Sequence[Run]) -> str:
    return f"{np.mean([run.curve[-1].tokens for run in runs]):,.0f}"


def comparison(arms: dict[str, list[Run]], area: Measure, budget: int, unit: str) -> None:
    areas = {name: grid(runs, area) for name, runs in arms.items()}
    rivals = np.array([areas[name] for name in HEURISTICS])
    best = rivals[rivals.mean((2, 3)).argmax(0), range(len(CORPORA))]
    line("", *CORPORA, "Mean", "Lead", "Final F1", "Tokens")
    for name, runs in arms.items():
        lead = "" if name in HEURISTICS else interval(areas[name] - best)
        means = *areas[name].mean((1, 2)), areas[name].mean()
        line(name, *means, lead, grid(runs, final_score).mean(), tokens_read(runs))
    for name in (name for name in arms if name.startswith("pal")):
        line(f"Lead of {name}", *(interval(gap[None]) for gap in areas[name] - best))
        line(f"Final F1 of {name}", *grid(arms[name], final_score).mean((1, 2)))
        line("By tokens", *grid(arms[name], lambda run: run.final["token_f1"]).mean((1, 2)))
        costs = (
            cost_to_match(on(target, arms[name]), on(target, arms["random"]), budget, unit)
            for target in CORPORA.values()
        )
        line("Cost", *("never" if cost is None else f"{cost:.0%}" for cost in costs))
    line("Final F1 of random", *grid(arms["random"], final_score).mean((1, 2)))


def baselines(lab: Laboratory, experiment: Experiment) -> dict[str, list[Run]]:
    return {name: lab.runs(experiment, name) for name in HEURISTICS}


def sentences(lab: Laboratory) -> None:
    arms = baselines(lab, SENTENCES) | {"pal, bilingual": lab.runs(SENTENCES, "pal")}
    several = (replace(ONE_POLICY, config=f"paper/multilingual_{x}.yaml") for x in CORPORA)
    arms["pal, multilingual"] = [run for each in several for run in lab.runs(each, "pal")]
    arms["pal, shipped"] = lab.runs(SENTENCES, "shipped")
    arms["pal, no episodes"] = lab.runs(SENTENCES.but(0), "pal")
    comparison(arms, area_of(SENTENCES), 200, "sentences")


def tokens(lab: Laboratory) -> None:
    arms = baselines(lab, TOKENS) | {"ranker": lab.runs(TOKENS, "ranker")}
    arms["pal, bilingual"] = lab.runs(TOKENS, "pal")
    arms["pal, shipped"] = lab.runs(TOKENS, "shipped")
    arms["pal, no episodes"] = lab.runs(TOKENS.but(0), "pal")
    comparison(arms, area_of(TOKENS), 4000, "tokens")
    figure, row = panels("Score for the same reading", len(CORPORA))
    costs, shown = range(400, 4001, 200), [*HEURISTICS, "ranker", "pal"]
    for name, runs in zip(shown, arms.values(), strict=False):
        means = [grid(runs, partial(score_at, cost=c, unit="tokens")).mean((1, 2)) for c in costs]
        for axes, curve, corpus in zip(row, np.transpose(means), CORPORA.values(), strict=True):
            axes.plot(costs, curve, color=colours_of(shown)[name], lw=1.4 + (name == "pal"))
            axes.set(xlabel=f"Tokens of {corpus}", ylabel="Entity F1, %", ylim=(35, 82))
    add_legend(figure, list(zip(row[0].lines, shown, strict=True)))
    (lab.out / "strategies.png").write_bytes(rendered(figure, "strategies", "").png)


def chooser_score(task: Task, run: Run) -> float:
    return task.test.score(task.trained(np.array(run.chosen)))


def cold(lab: Laboratory) -> None:
    line("Target", "Source", "No labels", "random", "pal", "Lead", "RNN: random", "pal", "Tokens")
    for target, corpus in CORPORA.items():
        for source in (name for name in CORPORA if name != target):
            config, data = f"paper/cold_start_{target}.yaml", {"sources": [CORPORA[source]]}
            setting = Experiment(config, data=data, policies=1, runs=4)
            task = lab.task(setting, corpus)
            arms = [lab.runs(setting, name) for name in ("random", "pal")]
            zero = 100 * task.test.scorer(Good().predictions(task, np.arange(0), 0))
            random, pal = (repeats(setting, runs, final_score) for runs in arms)
            own = (grid(runs, partial(chooser_score, task)) for runs in arms)
            scores = zero, random.mean(), pal.mean(), interval(pal - random), *map(np.mean, own)
            line(target, source, *scores, tokens_read(arms[1]))


def area_of(setting: Experiment) -> Measure:
    data = setting.options()[1]
    return partial(curve_area, budget=data["budget"], unit=data.get("unit", "sentences"))


def ablation(lab: Laboratory, rows: dict[str, Experiment], *, stepwise: bool = False) -> None:
    """A row's change is from the first, or if `stepwise` from the one above. It runs PAL, unless it
    is named after another strategy.
    """
    line("", "Curve area", "Change", "Lead over random", "Final F1", "Tokens")
    earlier: list[np.ndarray] = []
    for name, setting in rows.items():
        runs = lab.runs(setting, name if name in (*HEURISTICS, "shipped") else "pal")
        arms = runs, lab.runs(setting, "random")
        areas, random = (repeats(setting, each, area_of(setting)) for each in arms)
        change = interval(areas - earlier[-1 if stepwise else 0]) if earlier else ""
        final = repeats(setting, runs, final_score).mean()
        line(name, areas.mean(), change, interval(areas - random), final, tokens_read(runs))
        earlier.append(areas)


def exact(lab: Laboratory) -> None:
    rows = dict.fromkeys(["random", "entropy", "Frozen"], EXACT)
    ablation(lab, rows | {"Fine-tuned on the target": EXACT.but(fine_tune=True)})


def rungs() -> dict[str, Experiment]:
    settings = {"The paper": SHORT}
    for name, change in LADDER.items():
        settings[name] = list(settings.values())[-1].but(**change)
    return settings


def ladder(lab: Laboratory) -> None:
    ablation(lab, rungs(), stepwise=True)


def roads(lab: Laboratory) -> None:
    *_, defaults = rungs().values()
    rows = {
        "The defaults": defaults,
        "No episodes": defaults.but(0),
        "30 episodes": defaults.but(30),
        "entropy": defaults,
    }
    ablation(lab, rows)
    per_token = replace(TOKENS, runs=1)
    rows = {
        "A reward per token": per_token,
        "A reward per sentence": replace(per_token, trained_as=SENTENCES),
    }
    ablation(lab, rows)


TABLES = {each.__name__: each for each in (sentences, tokens, cold, exact, ladder, roads)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--out", type=Path, default=Path("runs/paper"))
    args = parser.parse_args()
    for name in args.tables or TABLES:
        print(f"\n### {name}\n")
        TABLES[name](Laboratory(args.out))


if __name__ == "__main__":
    main()
