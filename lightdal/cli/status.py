"""Show the labels spent, F1 on the evaluation sample, the curve so far, how well people agree,
how good the guides are, and what twice the labels would give.
"""

import argparse
import json
import textwrap
from collections.abc import Iterator
from typing import Any

from lightdal.screen import harmless

EXAMPLE = "lightdal status news"
BAR = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("--json", action="store_true", help="for programs; scores are fractions")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    status = Project(args.folder).status()
    print(json.dumps(status, indent=2) if args.json else harmless("\n".join(_lines(status))))


def _lines(status: dict[str, Any]) -> Iterator[str]:
    yield (
        "Labelled    {labelled_sentences:,} of {sentences:,} sentences "
        "({partly_labelled_sentences:,} in part), {read_tokens:,} of {tokens:,} tokens\n"
        "Tags        {expert_labels:,} from the expert, {guide_labels:,} from the guide\n"
        "Sentences   {out_sentences:,} out, {skipped_sentences:,} skipped, "
        "{disputed_sentences:,} disputed\n"
        "Evaluation  {labelled_evaluation_sentences:,} of {evaluation_sentences:,} labelled"
    ).format_map(status)
    yield "Entities    " + ", ".join(f"{name} {n:,}" for name, n in status["entities"].items())
    if status["encoded"] < 1:
        yield f"Encoded     {status['encoded']:.0%} of the text"
    if status["seconds"]:
        yield f"Time        {status['seconds'] / 60:,.0f} minutes in the terminal and the page"
    if status["agreement"]:
        yield from _agreement(status["agreement"])
    if status["f1"]:
        yield from _quality(status)
    if status["guides"]:
        yield from _guides(status["guides"])
    yield "\n" + textwrap.fill(status["advice"], 100)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _guides(rows: list[dict[str, Any]]) -> Iterator[str]:
    """A column for each guide and tagger, by its number."""
    yield ""
    for number, row in enumerate(rows, 1):
        said = [f"tags for {row['sentences']:,} sentences"] if "sentences" in row else []
        said += [f"judged on {row['judged']:,}"]
        said += [f"abstains on {', '.join(row['abstains_on'])}"] if row.get("abstains_on") else []
        yield f"({number}) {row['name']}: {'; '.join(said)}"
        if "requests" in row:
            yield (
                "    {made:,} of {cap:,} requests: {failed:,} failed, {cut_off:,} cut off, "
                "{malformed:,} malformed; {dropped:,} names were not in the text"
            ).format_map(row["requests"])
    if not (labels := list(rows[-1]["by_type"])):
        return
    width = max(map(len, [*labels, "Precision / recall"]))
    yield f"\n{'Precision / recall':<{width}}" + "".join(
        f"{f'({n})':>15}" for n in range(1, len(rows) + 1)
    )
    for label in (*labels, None):
        scores = (row if label is None else row["by_type"].get(label, row) for row in rows)
        cells = (f"{_percent(x['precision'])} / {_percent(x['recall'])}" for x in scores)
        yield f"{label or 'all':<{width}}" + "".join(f"{cell:>15}" for cell in cells)


def _agreement(agreement: dict[str, Any]) -> Iterator[str]:
    yield "\nAgreement, as F1"
    pairs = {" and ".join(n or "unnamed" for n in x["annotators"]): x for x in agreement["pairs"]}
    for name, found in (pairs | {"all": agreement} if len(pairs) > 1 else pairs).items():
        labels = ", ".join(f"{label} {_percent(f1)}" for label, f1 in found["by_type"].items())
        yield f"{name}: {_percent(found['f1'])} on {found['sentences']:,} sentences ({labels})"


def _quality(status: dict[str, Any]) -> Iterator[str]:
    rows = [*status["by_type"].items(), ("all", status["f1"])]
    width = max(len(name) for name, _ in [*rows, ("Type", None)])
    yield f"\n{'Type':<{width}}     F1  95% interval    Entities in the sample"
    for name, score in rows:
        yield f"{name:<{width}}  {_score(score)}  {score['support']:>8,}"
    yield "\nTrained on\nsentences     tags     F1  95% interval"
    for point in status["curve"]:
        bar = "#" * round(BAR * point["score"])
        yield f"{point['sentences']:>9,}  {point['queries']:>7,}  {_score(point)}  {bar}".rstrip()
    if gain := status["gain"]:
        value, low, high = (f"{100 * gain[key]:+.1f}" for key in ("value", "low", "high"))
        yield f"\nThe second half of the labels changed F1 by {value} ({low} to {high})."


def _score(score: dict[str, Any]) -> str:
    if score["score"] is None:
        return f"{'-':>5}{'':16}"
    return f"{100 * score['score']:5.1f}  {100 * score['low']:5.1f} to {100 * score['high']:5.1f}"
