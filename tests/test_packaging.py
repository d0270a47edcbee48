"""An editable install finds every file, so only these tests notice one that a wheel would lack."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
FOLDERS = {"lightdal.configs": ROOT / "configs"} | {
    ".".join(path.parent.relative_to(ROOT).parts): path.parent
    for path in (ROOT / "lightdal").rglob("__init__.py")
}


def test_every_package_is_listed():
    assert sorted(SETUPTOOLS["packages"]) == sorted(FOLDERS)


def test_every_data_file_is_packaged():
    patterns = SETUPTOOLS["package-data"]
    packaged = {
        path
        for name, folder in FOLDERS.items()
        for pattern in ("*.py", "*.so", *patterns["*"], *patterns.get(name, ()))
        for path in folder.glob(pattern)
    }
    present = {path for folder in FOLDERS.values() for path in folder.rglob("[!.]*")}
    assert {
        path for path in present - packaged if path.is_file() and "__pycache__" not in path.parts
    } == set()
