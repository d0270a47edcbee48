import json
import subprocess
import sys
from importlib.resources import files

import pytest
import torch
import yaml

from lightdal import crf, load_tagger
from lightdal.cli import COMMANDS, LIGHTNING_COMMANDS, main
from lightdal.corpus import write_corpus

CONFIGS = files("lightdal.configs")


@pytest.fixture
def fit(small_corpus, tmp_path, monkeypatch):
    """Runs a packaged config from an empty folder, made small."""
    monkeypatch.chdir(tmp_path)
    for language in ("en", "de", "nl"):
        for split in ("train", "dev", "test"):
            part = small_corpus(language).split(split)
            write_corpus(part, "conll", tmp_path / language / f"{split}.txt")

    def run(config, *more, command="fit"):
        data = "--data.encoder hashed --data.budget 6 --data.seeds 2 --data.jobs 1"
        corpora = "--data.sources [de] --data.targets [nl] --data.dimensions 24"
        rest = "--model.batch_size 4 --trainer.max_epochs 2 --trainer.default_root_dir out"
        return main([command, "--config", config, *f"{data} {corpora} {rest}".split(), *more])

    return run


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_one_fit_trains_transfers_and_reports_repeatably(fit, tmp_path, capsys, recwarn):
    assert fit("bilingual.yaml") == 0
    # Python shows no DeprecationWarning of a library's unless asked to.
    assert [str(w) for w in recwarn if not issubclass(w.category, DeprecationWarning)] == []
    printed, logged = capsys.readouterr()
    assert f"CRF kernels: {crf.isa()}" in logged
    runs = results(tmp_path / "out")["runs"]
    for strategy in ("pal", "random", "longest", "entropy"):
        assert strategy in printed
        assert [len(run["curve"]) for run in runs if run["strategy"] == strategy] == [6, 6]
    for name in ("report.html", "policy/policy.safetensors", "checkpoints/last.ckpt"):
        assert (tmp_path / "out" / name).is_file()
    assert len(load_tagger(tmp_path / "out/taggers/nl").tag(["Jan woont in Gent"])[0].tags) == 4

    assert fit("bilingual.yaml", "--trainer.default_root_dir", "again") == 0
    assert results(tmp_path / "again") == results(tmp_path / "out")

    more = "--ckpt_path out/checkpoints/last.ckpt --trainer.max_epochs 3 --data.targets []"
    assert fit("bilingual.yaml", *more.split()) == 0
    weights = "policy/policy.safetensors"
    assert (tmp_path / "out" / weights).read_bytes() != (tmp_path / "again" / weights).read_bytes()


def test_testing_finds_the_fitted_policy_and_keeps_its_settings(fit, tmp_path):
    few = ["--data.baselines", "[]", "--data.sources", "[de,en]"]
    assert fit("multilingual.yaml", "--model.selection", "greedy", *few) == 0
    fitted, saved = results(tmp_path / "out"), (tmp_path / "out/policy/policy.json").read_text()
    assert [row["source"] for row in fitted["training"]] == ["de", "en"] * 2
    assert fit("bilingual.yaml", *few, command="test") == 0
    assert results(tmp_path / "out") == fitted
    assert (tmp_path / "out/policy/policy.json").read_text() == saved


def test_a_checkpoint_supplies_the_model_but_flags_win(fit, tmp_path, capsys):
    assert fit("bilingual.yaml", "--model.gamma", "0.25", "--data.targets", "[]") == 0
    resume = ["--ckpt_path", "out/checkpoints/last.ckpt", "--data.baselines", "[]"]
    assert fit("bilingual.yaml", *resume, "--model.fine_tune", "false") == 0
    settings = json.loads((tmp_path / "out/policy/policy.json").read_text())["settings"]
    assert settings["gamma"] == 0.25
    assert not any("does not count" in note for note in results(tmp_path / "out")["notes"])
    assert fit("bilingual.yaml", *resume, "--model.content_dimensions", "8") == 2
    assert main(["fit", "--config", "tagger.yaml", *resume[:2]]) == 2
    assert "is a checkpoint of DQNModule" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("place", "advice"),
    [
        ("lightdal.modules.dqn.Episode", "Run the same command"),
        ("lightdal.modules.data.compare", "out/checkpoints/last.ckpt"),
    ],
)
def test_ctrl_c_says_how_to_go_on(fit, monkeypatch, capsys, place, advice):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(place, interrupt)
    monkeypatch.setattr("signal.signal", lambda *_: None)  # Lightning goes deaf to Ctrl-C.
    threads = torch.get_num_threads()
    assert fit("bilingual.yaml") == 130
    assert advice in capsys.readouterr().err
    assert torch.get_num_threads() == threads


def test_other_labels_than_the_pretraining_are_refused_before_training(fit, tmp_path, capsys):
    for split in ("train", "test"):
        (tmp_path / f"nl/{split}.txt").write_text("Take O\naspirin B-DRUG\n")
    (tmp_path / "nl/dev.txt").unlink()
    assert fit("cold_start.yaml", "--data.pretrain", "en") == 2
    assert "nl has only DRUG" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_cold_start_chooses_one_batch_from_a_pretrained_tagger(fit, tmp_path):
    assert fit("cold_start.yaml", "--data.pretrain", "en") == 0
    found = results(tmp_path / "out")
    assert {tuple(point["sentences"] for point in run["curve"]) for run in found["runs"]} == {(6,)}
    assert found["zero_label"]["nl"] > 0
    assert load_tagger(tmp_path / "out/taggers/nl").head.kind == "rnn"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--data.budget 0", "budget must be a whole number"),
        ("--data.targets [nowhere]", "nowhere"),
        ("--data.baselines [best]", "unknown strategy 'best'"),
        ("--data.budgt 3", "Option 'budgt' is not accepted"),
        ("--data.budget x", "--data.budget: Expected a value of type int"),
        ("--data.targets de,nl", "list, such as '[A,B]'"),
        ("--data.pretrain nl", "would leak"),
        ("--trainer.accelerator foo", "foo"),
        ("--seed_everything -1", "-1"),
        ("--model.seed -1", "seed must be"),
        ("--ckpt_path best", "name a file"),
        ("--model.gamma 2", "gamma must be between"),
        ("--model.policy nl", "nl is not a saved policy"),
        ("--ckpt_path nl/dev.txt", "not a Lightning checkpoint"),
        ("--ckpt_path http://127.0.0.1:9/a.ckpt", "is a URL"),
        ("--config missing.yaml", "packaged configs: "),
        ("--trainer.default_root_dir nl/dev.txt", "cannot write"),
        ("--trainer.default_root_dir memory://out", "is a URL"),
        ("--trainer.devices many", "Lightning refuses the options: `devices`"),
        ("--ckpt_path nl", "name a file"),
        (f"--model.seed {2**64}", "seed must be between"),
    ],
)
def test_a_mistake_gets_a_short_message(fit, capsys, arguments, message):
    assert fit("bilingual.yaml", *arguments.split()) == 2
    logged = capsys.readouterr().err
    assert message in logged
    assert len(logged.splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model:\n\tb: 1", 'in "own.yaml", line 2'),
        ("", "own.yaml has no settings"),
        ("model: lightdal.DQNModule", "the config lacks data"),
    ],
)
def test_a_bad_config_is_named(tmp_path, monkeypatch, capsys, text, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.yaml").write_text(text)
    assert main(["fit", "--config", "own.yaml"]) == 2
    assert message in capsys.readouterr().err


def test_a_config_without_its_flag(capsys):
    assert main(["fit", "bilingual.yaml"]) == 2
    assert "lightdal fit --config bilingual.yaml" in capsys.readouterr().err


def test_checkpoints_from_elsewhere(fit, capsys):
    assert fit("bilingual.yaml", "--data.targets", "[]") == 0
    saved = torch.load("out/checkpoints/last.ckpt")
    del saved["hyper_parameters"]["_class_path"]  # As from a plain Trainer.
    for checkpoint, status, message in [
        (saved, 0, "Saved the policy"),
        (saved | {"hyper_parameters": {"head": "crf"}}, 2, "of another module"),
        (saved | {"lightdal": {"format": 1}}, 2, "another kind of module"),
        ({k: x for k, x in saved.items() if k != "optimizer_states"}, 2, "only the model"),
        ({"state_dict": saved["state_dict"]}, 2, "not a Lightning checkpoint"),
    ]:
        capsys.readouterr()
        torch.save(checkpoint, "other.ckpt")
        assert fit("bilingual.yaml", "--data.targets", "[]", "--ckpt_path", "other.ckpt") == status
        assert message in capsys.readouterr().err
    assert fit("bilingual.yaml", "--data.targets", "[]") == 0
    assert "earlier run, add --ckpt_path out/checkpoints/last.ckpt" in capsys.readouterr().err


def test_an_error_in_other_code_than_lightning_keeps_its_traceback(fit, monkeypatch):
    monkeypatch.setattr("lightdal.modules.dqn.Episode", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fit("bilingual.yaml")


def test_a_ragged_row_in_a_target_stops_the_run_before_training(fit, tmp_path, capsys):
    path = tmp_path / "nl/test.txt"
    lines = path.read_text().splitlines()
    path.write_text("\n".join([lines[0], "lonely", *lines[1:]]))
    assert fit("bilingual.yaml") == 2
    assert "test.txt:2" in capsys.readouterr().err
    assert not (tmp_path / "out/checkpoints").exists()


@pytest.mark.parametrize("path", sorted(CONFIGS.rglob("*.yaml")), ids=lambda path: path.stem)
def test_every_packaged_config_parses(path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["fit", "--config", str(path.relative_to(CONFIGS)), "--print_config"])
    assert yaml.safe_load(capsys.readouterr().out)["trainer"]["default_root_dir"].startswith(
        "runs/"
    )


@pytest.mark.parametrize("command", LIGHTNING_COMMANDS)
def test_the_example_of_a_lightning_command_is_one_line(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    *_, heading, example = capsys.readouterr().out.splitlines()
    assert heading == "example:"
    assert example.split("&&")[-1].split()[:3] == ["lightdal", command, "--config"]


def test_closed_outputs_are_no_error(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["convert", "sample/nl", "--format", "conll"]) == 0


def test_help_has_examples_and_loads_no_torch():
    script = f"""
import contextlib, sys
from lightdal.cli import main
for arguments in [[], *([name] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main([*arguments, "--help"])
assert "torch" not in sys.modules
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert printed.count(b"example:") == len(COMMANDS) + 1


def test_a_run_with_no_folder_spares_the_users_files(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("lightdal.report.plots.plots", lambda _: [])
    monkeypatch.setattr("lightdal.report.training.training_plots", lambda _: [])
    (tmp_path / "report.html").write_text("mine")
    few = "--trainer.default_root_dir null --data.baselines [] --data.effort quick --data.seeds 1"
    assert fit("bilingual.yaml", *few.split()) == 0
    assert fit("bilingual.yaml", *few.split(), command="test") == 0
    assert (tmp_path / "report.html").read_text() == "mine"
    assert results(tmp_path / "lightdal-1")["runs"]
    assert not (tmp_path / "lightdal-2").exists()
