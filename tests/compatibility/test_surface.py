import argparse
import ast
import re
from importlib import import_module
from pathlib import Path
from typing import Literal

import pytest

import lightdal

from . import surface

ROOT = Path(__file__).parents[2]
SHOWN = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
    *sorted((ROOT / "examples").glob("*.py")),
    *sorted((ROOT / "configs").rglob("*.yaml")),
]


@pytest.fixture(scope="module")
def today():
    return surface.current()


def test_nothing_public_is_gone_or_changed(today):
    assert surface.breaks(surface.load(), today) == []


def test_the_snapshot_has_every_addition(today):
    if not surface.breaks(old := surface.load(), today):
        assert surface.additions(old, today) == [], "run: python -m tests.compatibility.surface"


def test_only_the_public_packages_export_names():
    exporting = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in (ROOT / "lightdal").rglob("*.py")
        if re.search(r"^__all__.* = (?!\[\])", path.read_text("utf-8"), re.M)
    ]
    assert sorted(exporting) == surface.PACKAGES


def test_the_lazy_names_are_the_typed_names():
    source = ast.parse(Path(lightdal.__file__).read_text("utf-8"))
    typed = [node.asname for node in ast.walk(source) if getattr(node, "asname", None)]
    assert sorted(typed) == sorted(lightdal.__all__)


def test_every_member_promised_by_name_exists():
    kinds = {getattr(p, n) for p in map(import_module, surface.PACKAGES) for n in p.__all__}
    kinds = {kind.__name__: kind for kind in (*kinds, *surface.RETURNED.values())}
    for name, members in surface.ONLY.items():
        if isinstance(kinds[name], type):
            assert surface.member_names(kinds[name]) == set(members.split()), name


def private_names_in(text):
    named = re.findall(r"(?<![\w/.-])lightdal(?:\.[A-Za-z_]\w*)+", text)
    for package, names in re.findall(r"from (lightdal[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        named += [f"{package}.{name}" for name in re.findall(r"(?:^\(?|,)\s*(\w+)", names)]
    public = {entry.removesuffix("()") for entry in surface.load()} | set(surface.PACKAGES)
    return sorted(set(named) - public - {"lightdal.git"})


@pytest.mark.parametrize("path", SHOWN, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_users_are_shown_only_public_names(path):
    assert private_names_in(path.read_text("utf-8")) == []


def test_a_private_name_would_be_noticed():
    text = "from lightdal.corpus import (\n  Span as S,\n  Row)\nUse `lightdal.pal.Policy`."
    assert private_names_in(text) == ["lightdal.corpus.Row", "lightdal.pal.Policy"]


def before(a, b=1, *, c: Literal["x", "y"] = "x"): ...
def fewer_choices(a, b=1, *, c: Literal["x"] = "x"): ...
def more_choices(a, b=1, *, c: Literal["x", "y", "z"] = "x"): ...


@pytest.mark.parametrize(
    ("after", "complaint"),
    [
        (lambda a, b=1: 0, "c is gone"),
        (lambda z, b=1, *, c="x": 0, "a is gone"),
        (lambda a, *, b=1, c="x": 0, "b has lost `position 2`"),
        (lambda a, z=0, b=1, *, c="x": 0, "b has lost `position 2`"),
        (lambda a, /, b=1, *, c="x": 0, "a is now never by name"),
        (lambda a, b=2, *, c="x": 0, "b has lost `default 1`"),
        (lambda a, b, *, c="x": 0, "b is now required"),
        (lambda a, b=1, *, c="x", z: 0, "z is now required"),
        (fewer_choices, "c has lost `takes y`"),
    ],
)
def test_a_breaking_signature_is_caught(after, complaint):
    old, new = (surface.of_call("f", function) for function in (before, after))
    assert f"f(): {complaint}" in surface.breaks(old, new)


@pytest.mark.parametrize(
    ("first", "after"),
    [
        (before, more_choices),
        (lambda a: 0, lambda a=0: 0),
        (lambda a: 0, lambda a, b=0, *, c=0: 0),
        (lambda *, a: 0, lambda a: 0),
    ],
)
def test_a_wider_signature_is_only_an_addition(first, after):
    old, new = (surface.of_call("f", function) for function in (first, after))
    assert (surface.breaks(old, new), surface.additions(old, new)) == ([], ["f()"])


def test_a_breaking_flag_is_caught():
    old, new = (argparse.ArgumentParser(add_help=False) for _ in range(2))
    old.add_argument("--format", choices=["a", "b"])
    old.add_argument("--json", action="store_true")
    old.add_argument("--out")
    new.add_argument("--format", choices=["a"])
    new.add_argument("--json")
    new.add_argument("file")
    assert surface.breaks(*({"c": surface.of_parser(parser)} for parser in (old, new))) == [
        "c: --out is gone",
        "c: --format has lost `takes b`",
        "c: --json has lost `no value`",
        "c: argument 1 is now required",
    ]


def test_a_lost_member_and_a_grown_protocol_are_caught(today, monkeypatch):
    monkeypatch.delattr(lightdal.Project, "export")
    monkeypatch.setattr("lightdal.active.Strategy.start", lambda self: None, raising=False)
    assert surface.breaks(today, surface.current()) == [
        "lightdal.Project.export() is gone",
        "lightdal.active.Strategy: start() is now required",
    ]


def test_the_command_can_only_add(tmp_path):
    path, grown = tmp_path / "surface.yaml", {"a": {}, "b()": {"x": ["required"]}}
    surface.extend({"a": {}}, path)
    surface.extend(grown, path)
    with pytest.raises(SystemExit, match=r"b\(\) is gone"):
        surface.extend({"a": {}}, path)
    assert surface.load(path) == grown
