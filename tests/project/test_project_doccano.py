"""Batches through doccano's own importer and exporter. No server is started.

LIGHTDAL_DOCCANO names the Python that has it:

    python3.10 -m venv ../doccano
    ../doccano/bin/pip install doccano "numpy<2" "marshmallow<4" "setuptools<80"
    export LIGHTDAL_DOCCANO=$PWD/../doccano/bin/python
"""

import json
import os
import subprocess

import pytest

PYTHON = os.environ.get("LIGHTDAL_DOCCANO")
ROUND_TRIP = """
import os, sys, zipfile
import backend
sys.path.insert(0, os.path.dirname(backend.__file__))
import django
django.setup()
from django.contrib.auth.models import User
from django.core.management import call_command
from data_export.celery_tasks import export_dataset
from data_import.datasets import load_dataset
from data_import.pipeline.catalog import JSONL
from data_import.pipeline.readers import FileName
from projects.models import SequenceLabelingProject

call_command("migrate", verbosity=0)
user = User.objects.create(username="test")
project = SequenceLabelingProject.objects.create(
    name="test", project_type="SequenceLabeling", collaborative_annotation=True
)
files = [FileName(name, name, name) for name in sys.argv[1:]]
dataset = load_dataset("SequenceLabeling", JSONL(), files, project, encoding="utf_8")
dataset.save(user)
assert not dataset.errors, [error.dict() for error in dataset.errors]
zipfile.ZipFile(export_dataset(project.id, "JSONL", False)).extractall("exported")
"""


@pytest.fixture
def batches(project_of, jsonl, tmp_path):
    """A project, a batch without suggestions, and one in which only some rows have them."""
    project = project_of("".join(f"😀 Anna Berg left town {n}.\n" for n in range(20)), evaluation=8)
    first = project.select(4, tmp_path / "first.jsonl", format="doccano")
    project.teach(jsonl([{"text": s.text, "spans": [[2, 11, "PER"]]} for s in first]))
    second = project.select(8, tmp_path / "second.jsonl", format="doccano")
    assert {sentence.tags is None for sentence in second} == {True, False}
    return project, second


def test_all_rows_have_the_same_keys_and_no_null(batches, tmp_path):
    lines = [x for name in ("first", "second") for x in (tmp_path / f"{name}.jsonl").open("rb")]
    rows = list(map(json.loads, lines))
    assert len({tuple(row) for row in rows}) == 1
    assert None not in [value for row in rows for value in row.values()]


@pytest.mark.skipif(not PYTHON, reason="needs LIGHTDAL_DOCCANO")
def test_import_export_teach(batches, tmp_path, exported):
    (project, second), settings = batches, "config.settings.production"
    home = {"DATABASE_URL": f"sqlite:///{tmp_path}/db", "MEDIA_ROOT": str(tmp_path)}
    command = [PYTHON, "-c", ROUND_TRIP, "first.jsonl", "second.jsonl"]
    subprocess.run(
        command, cwd=tmp_path, env={"DJANGO_SETTINGS_MODULE": settings} | home, check=True
    )
    assert project.teach(tmp_path / "exported/all.jsonl").added == 0
    assert project.teach(tmp_path / "exported/all.jsonl", confirmed=True).added == 8
    taught = {row["id"]: tuple(row["tags"]) for row in exported(project)}
    suggested = {sentence.id: sentence.tags for sentence in second if sentence.tags}
    assert suggested.items() <= taught.items()
    assert any("B-PER" in tags for tags in suggested.values())
