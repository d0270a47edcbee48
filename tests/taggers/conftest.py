import pytest

from lightdal.cli import main


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    """A saved tagger for the English sample. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("english")
    assert main(["train", "sample/en", "--encoder", "hashed", "--out", str(folder)]) == 0
    return folder
