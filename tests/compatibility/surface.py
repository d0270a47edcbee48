"""What users may rely on. `python -m tests.compatibility.surface` adds what is new to the snapshot.

A surface maps an entry (a name, a call, a command) to its parts, and each part to facts about it.
Every fact is a freedom that users have, but for the `DEMANDS`, which they have to meet.
"""

import argparse
import ast
import inspect
import sys
from dataclasses import fields, is_dataclass
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from textwrap import dedent
from typing import Literal, get_args, get_origin

import yaml

from lightdal import cli
from lightdal.corpus import FORMATS, catalogue, sample
from lightdal.guided.saved import GuidedTagger
from lightdal.jobs.simulation import STRATEGIES
from lightdal.metrics import Summary, TypeScore
from lightdal.project import Lesson
from lightdal.project.learning.offers import Offer
from lightdal.project.learning.search import Hit
from lightdal.project.record.history import Change
from lightdal.report.statistics import Estimate
from lightdal.taggers import TextTagger

SNAPSHOT = Path(__file__).with_name("surface.yaml")
HEADER = "# Written by `python -m tests.compatibility.surface`. See docs/compatibility.md.\n"
PACKAGES = [
    "lightdal",
    *(f"lightdal.{n}" for n in ("active", "corpus", "crf", "metrics", "report")),
]
DEMANDS = {"required", "never by name"}
SPECIAL_METHODS = ("__init__", "__len__", "__iter__", "__getitem__")

RETURNED = {
    "lightdal.load_tagger()": TextTagger,
    "lightdal.load_guided()": GuidedTagger,
    "lightdal.Project.teach()": Lesson,
    "lightdal.Workspace.next_batch()[]": Offer,
    "lightdal.Workspace.search()[]": Hit,
    "lightdal.Workspace.history()[]": Change,
    "lightdal.metrics.summarise()": Summary,
    "lightdal.metrics.summarise().by_type[]": TypeScore,
    "lightdal.report.estimate()": Estimate,
}
"""Users get these and never make them, so their classes have no public name."""

ONLY = {
    "CRF": "__init__ forward decode marginals total_token_entropy confidence reset_parameters "
    "num_tags batch_first transitions start_transitions end_transitions",
    "DQNModule": "__init__ history save_policy",
    "DifferenceModule": "__init__ forward",
    "LeaqiModule": "__init__ curve difference save_tagger",
    "PredictionWriter": "__init__",
    "RankerModule": "__init__ history save_policy",
    **dict.fromkeys(["SpanF1", "SpanPrecision", "SpanRecall"], "__init__ update compute labels"),
    "BatchTagger": "__init__ __call__",
    "StreamDataModule": "__init__",
    "TaggerDataModule": "__init__",
    "TaggerModule": "__init__ forward save_tagger",
    "TransferDataModule": "__init__",
    "Workspace": "__init__ close next_batch submit undo history search status",
    "GuidedTagger": "labels tag entities",
    "Offer": "sentence reason source",
    "Hit": "sentence start end",
    "Change": "id kind time annotator summary undone",
    "Learner": "pool words tagger labelled tags rng left costs informed candidates",
    "Packed": "__init__ __len__ __getitem__ values offsets lengths take",
    "TagSet": "__len__ labels scheme names encode decode",
    "TextTagger": "labels tag entities save",
    "Sentence": "__init__ __len__ tokens tags text bounds id origins where document start "
    "layout spans",
    "Point": "sentences tokens queries score extra",
    "Run": "strategy sources target seed settings curve final examples notes chosen",
    "Results": "metric ceilings runs unit budget notes training zero_label setup load save",
    "split_text": "text document",
}
"""The public members or arguments, where the rest serve lightdal itself or a framework."""


def current():
    surface, paths = {}, {}
    for package in map(import_module, PACKAGES):
        for name in sorted(package.__all__):
            path, value = f"{package.__name__}.{name}", getattr(package, name)
            if paths.setdefault(value, path) != path:
                surface[path] = {"is": [paths[value]]}
            else:
                surface |= (of_class if isinstance(value, type) else of_call)(path, value)
    for path, kind in RETURNED.items():
        surface |= of_members(path, kind)
    for name in cli.COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        import_module(f"lightdal.cli.{name}").add_arguments(parser)
        surface[f"lightdal {name}"] = of_parser(parser)
    surface |= {f"lightdal {name}": {} for name in cli.LIGHTNING_COMMANDS}
    for name, config in configs().items():
        surface[f"--config {name}"] = {
            "model": [config["model"]["class_path"]],
            "data": [config["data"]["class_path"]],
            "output": [config["trainer"]["default_root_dir"]],
        }
    corpora = [*(f"sample/{language}" for language in sample.LANGUAGES), *catalogue.CATALOGUE]
    surface["values"] = {"corpus": corpora, "format": [*FORMATS], "strategy": [*STRATEGIES]}
    return surface


def configs():
    folder = Path(str(files("lightdal.configs")))
    return {
        path.relative_to(folder).as_posix(): yaml.safe_load(path.read_text("utf-8"))
        for path in sorted(folder.rglob("*.yaml"))
    }


def of_class(path, kind):
    members = of_members(path, kind)
    if getattr(kind, "_is_protocol", False):  # Users implement these, so all of it is demanded.
        demanded = {entry: {p: ["required"] for p in parts} for entry, parts in members.items()}
        return {path: {e.removeprefix(f"{path}."): ["required"] for e in members}} | demanded
    base = next(base for base in kind.__mro__ if not is_ours(base))
    surface = {path: {} if base is object else {"is": [base.__name__]}}
    if "__init__" in member_names(kind):
        surface |= of_call(path, kind if issubclass(kind, tuple) else kind.__init__)
    return surface | members


def of_members(path, kind):
    surface = {}
    for name in sorted(member_names(kind) - {"__init__"}):
        member = getattr(kind, name, None)
        if name[0] != "_" and (inspect.isfunction(member) or inspect.ismethod(member)):
            surface |= of_call(f"{path}.{name}", member)
        else:
            surface[f"{path}.{name}"] = {}
    if issubclass(kind, tuple):  # One more field would break unpacking.
        surface[f"{path} unpacks"] = {"as": [" ".join(kind._fields)]}
    return surface


def member_names(kind):
    """Those that our own source defines, so that no version of Python or torch adds any."""
    names = {field.name for field in fields(kind)} if is_dataclass(kind) else set()
    for base in filter(is_ours, kind.__mro__):
        names |= {*vars(base), *inspect.get_annotations(base)}
        names |= {
            node.attr
            for node in ast.walk(ast.parse(dedent(inspect.getsource(base))))
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
            if isinstance(node.ctx, ast.Store)
        }
    if getattr(kind, "_is_protocol", False):
        names -= {"__init__"}
    elif issubclass(kind, tuple):
        names |= {"__init__"}
    if kind.__name__ in ONLY:
        return names & set(ONLY[kind.__name__].split())
    return {name for name in names if name[0] != "_" or name in SPECIAL_METHODS}


def is_ours(kind):
    return kind.__module__.partition(".")[0] == "lightdal"


def of_call(path, function):
    if inspect.isbuiltin(function):  # The extension's functions have no signature.
        return {f"{path}()": {}}
    parts = {}
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, p in enumerate(given, 1):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            parts["*" if p.kind is p.VAR_POSITIONAL else "**"] = []
        elif function.__name__ not in ONLY or p.name in ONLY[function.__name__].split():
            facts = parts[p.name] = [] if p.kind is p.KEYWORD_ONLY else [f"position {position}"]
            facts += ["never by name"] * (p.kind is p.POSITIONAL_ONLY)
            facts.append("required" if p.default is p.empty else f"default {shown(p.default)}")
            facts += [f"takes {choice}" for choice in choices(p.annotation)]
    return {f"{path}()": parts}


def choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for part in get_args(annotation) for choice in choices(part)]


def shown(default):
    if isinstance(default, tuple | list):
        return f"({' '.join(map(shown, default))})"
    return default.__name__ if callable(default) else repr(default)


def of_parser(parser):
    parts = {}
    for action in parser._actions:
        facts = ["required"] * (action.required and action.nargs not in ("?", "*"))
        facts.append(
            {None: "one value", "?": "one value", 0: "no value"}.get(action.nargs, "values")
        )
        facts += [f"takes {choice}" for choice in action.choices or ()]
        if action.nargs != 0 and action.default not in (None, argparse.SUPPRESS, ()):
            facts.append(f"default {shown(action.default)}")
        position = 1 + sum(not name.startswith("-") for name in parts)
        parts |= {name: [*facts] for name in action.option_strings or [f"argument {position}"]}
    return parts


def breaks(old, new):
    """Each way in which a program written for `old` could fail under `new`."""
    found = [f"{entry} is gone" for entry in old if entry not in new]
    for entry in (entry for entry in old if entry in new):
        found += [f"{entry}: {part} is gone" for part in old[entry] if part not in new[entry]]
        for part, facts in new[entry].items():
            before = set(old[entry].get(part, ()))
            lost, gained = before - set(facts) - DEMANDS, (set(facts) - before) & DEMANDS
            found += [f"{entry}: {part} has lost `{fact}`" for fact in sorted(lost)]
            found += [f"{entry}: {part} is now {fact}" for fact in sorted(gained)]
    return found


def additions(old, new):
    """The entries of `new` that offer more than `old` records."""
    return [
        entry
        for entry, parts in new.items()
        if entry not in old
        or any(
            p not in old[entry] or set(facts) != set(old[entry][p]) for p, facts in parts.items()
        )
    ]


def load(path=SNAPSHOT):
    return yaml.safe_load(path.read_text("utf-8"))


def extend(new, path=SNAPSHOT):
    old = load(path) if path.exists() else {}
    if broken := breaks(old, new):
        sys.exit("\n".join(["The snapshot can only grow, and this would break programs:", *broken]))
    text = yaml.safe_dump(new, default_flow_style=None, sort_keys=False, width=100)
    path.write_text(HEADER + text, "utf-8")
    print(f"{len(additions(old, new))} entries added or extended in {path.name}")


if __name__ == "__main__":
    extend(current())
