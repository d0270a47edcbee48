"""On a real Ray cluster of this machine, which all these tests share."""

import os
import runpy
import signal
import sys
from pathlib import Path

import joblib
import pyarrow.parquet
import pytest

from lightdal import BatchTagger, InputError, load_tagger, read_corpus, simulate, train

SAMPLE = read_corpus("sample/en")
TEXTS = [" ".join(each.tokens) for each in SAMPLE.test[:120]]
ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this keeps Ray on loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_memory_monitor_refresh_ms": "0",  # Other tests' memory is no reason to kill workers.
    "RAY_enable_worker_prestart": "0",
}


@pytest.fixture(scope="module")
def ray(private_environment):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        ray = pytest.importorskip("ray")
        # Even with the dashboard and the statistics off, this process asks which cloud it is in.
        patch.setattr("ray._private.services.start_api_server", lambda *_, **__: (None, None))
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=200_000_000)
        yield ray
        ray.shutdown()


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    train(SAMPLE.train[:80], folder, encoder="hashed", dimensions=64)
    return folder


def test_a_batch_keeps_its_rows_and_a_bad_one_costs_no_other(tagger):
    texts = [TEXTS[0], None, "a " * 20_001, TEXTS[1]]
    tagged = BatchTagger(tagger, "body")({"body": texts, "id": [1, 2, 3, 4]}).to_pydict()
    first, last = load_tagger(tagger).entities(TEXTS[:2])
    assert (tagged["id"], tagged["entities"]) == ([1, 2, 3, 4], [first, [], None, last])
    assert ["longer than" in str(x) for x in tagged["tagging_error"]] == [False, False, True, False]
    with pytest.raises(InputError, match="no column 'text'"):
        BatchTagger(tagger)({"body": texts})


def test_the_example_loses_no_row_when_a_worker_is_killed(ray, tagger, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    texts = TEXTS * 20
    for first in range(0, len(texts), 600):
        part = {"id": range(first, first + 600), "text": texts[first : first + 600]}
        pyarrow.parquet.write_table(pyarrow.table(part), tmp_path / "in" / f"{first}.parquet")
    diary = tmp_path / "diary"

    def note(event):
        with diary.open("a") as file:
            file.write(f"{event} {os.getpid()}\n")

    class Mortal(BatchTagger):
        def __init__(self, **arguments):
            note("loaded")
            super().__init__(**arguments)

        def __call__(self, batch):
            if "killed" not in (said := diary.read_text()) and f"tagged {os.getpid()}" in said:
                note("killed")
                os.kill(os.getpid(), signal.SIGKILL)
            note("tagged")
            return super().__call__(batch)

    monkeypatch.setattr("lightdal.BatchTagger", Mortal)
    monkeypatch.setattr(sys, "argv", ["", str(tagger), f"{tmp_path}/in", f"{tmp_path}/out"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tag_on_ray.py"))

    written = pyarrow.parquet.read_table(tmp_path / "out").sort_by("id").to_pydict()
    assert (written["id"], written["text"]) == (list(range(len(texts))), texts)
    wanted = load_tagger(tagger).entities(TEXTS, min_confidence=0.5) * 20
    assert written["entities"] == [[pytest.approx(x, abs=2e-4) for x in each] for each in wanted]
    events = [line.split() for line in diary.read_text().splitlines()]
    loaded, killed, tagged = (
        [p for e, p in events if e == x] for x in ("loaded", "killed", "tagged")
    )
    assert killed
    assert len(set(loaded)) == len(loaded) > 1
    assert len(tagged) > len(set(tagged))


def test_simulate_gives_the_same_runs_through_joblib(ray, small_corpus, tmp_path):
    from ray.util.joblib import register_ray

    class Shortest:
        """It also shows where it ran."""

        name = "shortest"

        def propose(self, learner, size):
            import ray

            (tmp_path / f"ran {ray.get_runtime_context().get_actor_id()}").touch()
            ids = learner.candidates()
            return ids[learner.pool.lengths[ids].argsort(kind="stable")]

    corpus = small_corpus("en")
    settings = {"budget": 8, "seeds": 2, "encoder": "hashed", "dimensions": 16}
    settings["strategies"] = ["entropy", "ranker", Shortest()]
    here = simulate(corpus.train, corpus.test, **settings)
    register_ray()
    with joblib.parallel_config(backend="ray"):
        there = simulate(corpus.train, corpus.test, jobs=2, **settings)
    assert [run.to_json() for run in there.runs] == [run.to_json() for run in here.runs]
    assert {path.name for path in tmp_path.iterdir()} > {"ran None"}
