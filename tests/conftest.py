import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Tests see neither the user's corpora nor their cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTDAL_CACHE", os.fspath(tmp_path_factory.mktemp("cache")))
        patch.delenv("LIGHTDAL_DATA", raising=False)
        yield


@pytest.fixture
def shared_data(monkeypatch):
    """The folder of real corpora, which is also put in LIGHTDAL_DATA."""
    if not SHARED.is_dir():
        pytest.skip("needs the real corpora in ../shared/data")
    monkeypatch.setenv("LIGHTDAL_DATA", os.fspath(SHARED))
    return SHARED
