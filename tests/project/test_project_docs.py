import json
import re
import shlex
from pathlib import Path

from lightdal.cli import main
from lightdal.project import Project

PAGE = (Path(__file__).parents[2] / "docs" / "labelling.md").read_text("utf-8")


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
    assert commands == {"init", "select", "teach", "annotate", "status", "export", "tag"}
    status = Project("news").status()
    assert status["labelled_sentences"] > len(names["answers"]) + names["lesson"].added > 50
    assert [key for key in status if f"`{key}`" not in PAGE] == []
    assert any(task["predictions"][0]["result"] for task in suggested("batch.json"))
    assert any(json.loads(row)["spans"] for row in Path("tagged.jsonl").read_bytes().splitlines())


def suggested(batch):
    return [task for task in json.loads(Path(batch).read_bytes()) if "predictions" in task]
