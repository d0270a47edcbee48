import pytest

from lightdal.cli import main


def shrink(patch):
    """With fewer rich features, taggers train in half the time."""
    patch.setattr("lightdal.encoders.detail.UPPER", 256)
    patch.setattr("lightdal.encoders.detail.LANDMARKS", 32)


@pytest.fixture
def features_like_english(monkeypatch):
    shrink(monkeypatch)


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    """A saved tagger for the English sample. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("english")
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        assert main(["train", "sample/en", "--encoder", "hashed", "--out", str(folder)]) == 0
    return folder
