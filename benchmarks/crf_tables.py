"""What crf_speed.py measured, as targets, Markdown tables and a chart."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lightdal.report.drawing import panels

PEERS = ("pytorch-crf", "linear-crf-torch", "matmul loop", "CRFsuite")
TITLES = {"marginals": "Marginals", "entropy": "Entropy", "viterbi": "Viterbi", "step": "Step"}


class Cell(NamedTuple):
    tags: int
    workload: str
    operation: str
    rates: Mapping[str, float]  # Tokens per second by implementation; "x2" marks two threads.
    wrong: Mapping[str, float] = {}  # The share of values that differ from the best ISA's.
    batch_sizes: Mapping[str, int] = {}

    def lead(self, isa: str, peers: Iterable[str] = PEERS) -> float:
        return self.rates[isa] / max(self.rates.get(peer, 0) for peer in peers)


class Target(NamedTuple):
    what: str
    ratio: float
    least: float

    @property
    def met(self) -> bool:
        return self.ratio >= self.least


def targets(cells: Sequence[Cell], isa: str) -> Iterator[Target]:
    for cell in (cell for cell in cells if cell.tags == 9):
        title = TITLES[cell.operation]
        if cell.workload == "pool":
            least = 150 if cell.operation == "viterbi" else 50
            yield Target(f"{title}, pool, over pytorch-crf", cell.lead(isa, PEERS[:1]), least)
            if cell.operation == "viterbi":
                yield Target(f"{title}, pool, over CRFsuite", cell.lead(isa, PEERS[-1:]), 10)
        elif (cell.workload, cell.operation) == ("32 sentences", "step"):
            yield Target("Training step, over pytorch-crf", cell.lead(isa, PEERS[:1]), 15)
            yield Target("Training step, over the fastest other", cell.lead(isa, PEERS[1:]), 8)
    rivals = [*PEERS, *(f"{peer} x2" for peer in PEERS)]
    yield Target("Smallest lead in any cell", min(cell.lead(isa, rivals) for cell in cells), 1)


def tables(cells: Sequence[Cell], isas: Sequence[str]) -> str:
    rows = [[t.what, f"{t.ratio:.3g}", f"{t.least:g}"] for t in targets(cells, isas[0])]
    parts = [_table(["Ratio", "Measured", "Target"], rows)]
    for workload in dict.fromkeys(cell.workload for cell in reversed(cells)):
        chosen = [cell for cell in cells if cell.workload == workload]
        names = [name for name in ("copy", *isas, *PEERS) if name in chosen[0].rates]
        rows = [[TITLES[c.operation], str(c.tags), *(_rate(c, n) for n in names)] for c in chosen]
        parts += [
            f"### {workload.capitalize()}",
            _table(["", "K", *names], sorted(rows, key=_first)),
        ]
    parts += [
        f"{name} differs in {share:.1%} of values: {c.operation}, K = {c.tags}, {c.workload}."
        for c in cells
        for name, share in c.wrong.items()
        if share
    ]
    return "\n\n".join(parts) + "\n"


def chart(cells: Sequence[Cell], isa: str, path: Path) -> None:
    tags = min((cell.tags for cell in cells), key=lambda k: abs(k - 9))
    shown = [("pool", "marginals"), ("pool", "viterbi"), ("32 sentences", "step")]
    figure, row = panels(f"Million tokens a second, one thread, {tags} tags", len(shown), 2.4)
    for axes, (workload, operation) in zip(row, shown, strict=True):
        rates = next(cell.rates for cell in cells if cell[:3] == (tags, workload, operation))
        names = [name for name in (isa, *PEERS) if name in rates]
        values = [rates[name] / 1e6 for name in names]
        bars = axes.barh(range(len(names)), values, color=["#0072b2"] + ["#999999"] * len(PEERS))
        axes.bar_label(bars, [f"{value:.3g}" for value in values], padding=3, fontsize=9)
        axes.set_yticks(range(len(names)), ["lightdal", *names[1:]])
        axes.set(ylim=(len(PEERS) + 0.6, -0.6), xlim=(0, 1.2 * max(values)), xticks=[])
        axes.set_title(f"{TITLES[operation]}, {workload}", fontsize=10, loc="left")
        axes.grid(visible=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})


def _rate(cell: Cell, name: str) -> str:
    found = [cell.rates[key] / 1e6 for key in (name, f"{name} x2") if key in cell.rates]
    return " / ".join(f"{rate:.0f}" if rate >= 10 else f"{rate:.2g}" for rate in found) or "-"


def _first(row: Sequence[str]) -> int:
    return list(TITLES.values()).index(row[0])


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
