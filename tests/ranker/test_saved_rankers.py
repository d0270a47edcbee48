import json
from importlib.resources import files

import numpy as np
import pytest
import yaml
from safetensors.numpy import save_file

from lightdal import InputError, simulate
from lightdal.corpus.catalogue import CATALOGUE
from lightdal.ranker import Ranker, load_ranker, shipped_ranker
from lightdal.ranker.scorer import SHAPE, SHIPPED
from lightdal.ranker.search import starting_weights


@pytest.fixture
def saved(tmp_path):
    ranker = Ranker(np.random.default_rng(0).normal(size=SHAPE), ("wnut17", "mine"))
    ranker.save(tmp_path)
    return ranker


def test_a_ranker_comes_back_as_saved(saved, tmp_path):
    loaded = load_ranker(tmp_path)
    assert (loaded.identity(), loaded.sources) == (saved.identity(), ("wnut17", "mine"))
    assert loaded.identity() != shipped_ranker().identity()
    assert list(json.loads((tmp_path / "ranker.json").read_text())["credits"]) == ["wnut17"]


def test_a_policy_takes_the_place_of_the_shipped_ranker(saved, small_corpus, tmp_path):
    def run(**policy):
        corpus = small_corpus("nl")
        small = {"encoder": "hashed", "dimensions": 16, "budget": 4, "seeds": 1}
        return simulate(corpus, corpus, strategies="ranker", **small, **policy).runs[0]

    own, shipped = run(policy=tmp_path), run()
    assert (own.sources, shipped.sources) == (list(saved.sources), list(shipped_ranker().sources))
    assert own.chosen != shipped.chosen


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "newer than .* upgrade lightdal"),
        ({"columns": ["length"]}, "features are not the ones"),
        ({"sources": 3}, "damaged"),
        ({"sources": "wnut17"}, "damaged"),
    ],
)
def test_other_settings_are_refused(saved, tmp_path, change, message):
    path = tmp_path / "ranker.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_ranker(tmp_path)


@pytest.mark.parametrize(
    "arrays",
    [
        {"weights": np.zeros((2, 2))},
        {"weights": np.full(SHAPE, np.nan)},
        {"weights": np.full(SHAPE, np.inf)},
        {"weights": np.full(SHAPE, 1e300)},
        {"other": np.zeros(SHAPE)},
    ],
)
def test_other_weights_are_refused(saved, tmp_path, arrays):
    save_file(arrays, tmp_path / "ranker.safetensors")
    with pytest.raises(InputError, match="damaged"):
        load_ranker(tmp_path)


@pytest.mark.parametrize("name", ["ranker.json", "ranker.safetensors"])
def test_a_truncated_or_missing_file_is_named(saved, tmp_path, name):
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{name} is .*truncated"):
        load_ranker(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(InputError, match=name):
        load_ranker(tmp_path)


def test_the_shipped_ranker_is_small_and_learned_on_free_corpora_that_it_credits():
    config = yaml.safe_load((files("lightdal.configs") / "shipped_ranker.yaml").read_text())
    sources, ranker = config["data"]["init_args"]["sources"], shipped_ranker()
    assert list(ranker.sources) == sources
    assert not np.allclose(ranker.weights, starting_weights(), atol=0.01)
    credits = json.loads((SHIPPED / "ranker.json").read_text())["credits"]
    for name in sources:
        assert CATALOGUE[name].licence.split()[:2] in (["CC", "BY"], ["CC", "BY-SA"])
        assert CATALOGUE[name].credit in credits[name]
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5000
