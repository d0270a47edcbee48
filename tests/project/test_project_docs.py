import csv
import json
import re
import shlex
from pathlib import Path

from lightdal.cli import main
from lightdal.project import Project

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "labelling.md").read_text("utf-8")
REFERENCE = (DOCS / "reference" / "projects.md").read_text("utf-8")


def test_the_walk_through_runs_as_written(tmp_path, monkeypatch, terminal):
    monkeypatch.chdir(tmp_path)
    names, commands = {}, set()
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", PAGE, re.M | re.S):
        if language == "python":
            exec(block, names)
            continue
        for program, command, *arguments in map(shlex.split, block.splitlines()):
            assert program == "lightdal"
            commands.add(command)
            if command == "annotate":
                sitting = terminal(Project(*arguments))
                sitting.press("\r", "Saved 1")
                sitting.quit()
            else:
                assert main([command, *arguments]) == 0
    assert len(commands) == 12
    status = Project("news").status()
    assert status["labelled_sentences"] > len(names["answers"]) > 50
    assert [key for key in status if f"`{key}`" not in REFERENCE] == []
    assert any("suggested" in json.loads(row) for row in Path("bo.jsonl").read_bytes().splitlines())
    found = list(csv.DictReader(Path("entities.csv").read_text("utf-8-sig").splitlines()))
    text = Path("news.txt").read_bytes().decode()
    assert found
    assert all(text[int(row["start"]) : int(row["end"])] == row["text"] for row in found)
