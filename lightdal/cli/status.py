"""Show the labels spent, F1 on the evaluation sample, the curve so far, and whether to go on."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

EXAMPLE = "lightdal status news"
BAR = 30
VERDICTS = {
    True: "More labels still pay.",
    False: "More labels add little.",
    None: "The evaluation sample cannot tell yet whether more labels pay.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("--json", action="store_true", help="for programs; scores are fractions")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    status = Project(args.folder).status()
    print(json.dumps(status, indent=2) if args.json else "\n".join(_lines(status)))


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
    if status["f1"] is None:
        some = status["evaluation_sentences"]
        reason = "has no labelled entity yet" if some else "is empty"
        yield f"\nThere is no score: the evaluation sample {reason}."
        return
    rows = [*status["by_type"].items(), ("all", status["f1"])]
    width = max(len(name) for name, _ in [*rows, ("Type", None)])
    yield f"\n{'Type':<{width}}     F1  95% interval    Entities in the sample"
    for name, score in rows:
        yield f"{name:<{width}}  {_score(score)}  {score['support']:>8,}"
    yield "\nTrained on\nsentences     tags     F1  95% interval"
    for point in status["curve"]:
        bar = "#" * round(BAR * point["score"])
        yield f"{point['sentences']:>9,}  {point['queries']:>7,}  {_score(point)}  {bar}".rstrip()
    yield ""
    if gain := status["gain"]:
        value, low, high = (f"{100 * gain[key]:+.1f}" for key in ("value", "low", "high"))
        yield f"The second half of the labels changed F1 by {value} ({low} to {high})."
    yield VERDICTS[status["more_labels_pay"]]


def _score(score: dict[str, Any]) -> str:
    if score["score"] is None:
        return f"{'-':>5}{'':16}"
    return f"{100 * score['score']:5.1f}  {100 * score['low']:5.1f} to {100 * score['high']:5.1f}"
