"""What a corpus's name stands for."""

import os
from pathlib import Path

from lightdal.corpus.catalogue import CATALOGUE
from lightdal.corpus.download import download
from lightdal.corpus.folders import beside
from lightdal.errors import InputError

SAMPLES = tuple(f"sample/{language}" for language in ("en", "de", "nl", "es"))
CONLL_2002 = "The CoNLL-2002 shared task gives it out for research: https://www.clips.uantwerpen.be/conll2002/ner/"
CONLL_2003 = "The CoNLL-2003 shared task has the tags, and a script that joins them to the text: https://www.clips.uantwerpen.be/conll2003/ner/"
BRING_YOUR_OWN = {
    "conll2002/es": (CONLL_2002, "esp.train, esp.testa and esp.testb"),
    "conll2002/nl": (CONLL_2002, "ned.train, ned.testa and ned.testb"),
    "conll2003/en": (
        f"Its text needs NIST's agreement for the Reuters corpus. {CONLL_2003}",
        "eng.train, eng.testa and eng.testb",
    ),
    "conll2003/de": (
        f"Its text needs a licence for the ECI corpus. {CONLL_2003}",
        "deu.train, deu.testa and deu.testb",
    ),
    "scienceie": (
        "It comes from SemEval-2017 Task 10: https://scienceie.github.io",
        "its brat files, in folders named train, dev and test,",
    ),
}


def on_disk(name: str) -> Path | None:
    """The file or folder of this name, as given or else under LIGHTDAL_DATA."""
    for root in ("", os.environ.get("LIGHTDAL_DATA", "")) if name else ():
        # Unlike Path's methods, these do not raise for a name that is too long or not allowed.
        if os.path.exists(path := os.path.expanduser(os.path.join(root, name))):  # noqa: PTH110, PTH111, PTH118
            return Path(path)
    return None


def paths_read(name: str) -> list[Path]:
    """What reading `name` opens, apart from the cache: for brat, both files of the pair."""
    if (path := on_disk(name)) is None:
        return []
    pair = [beside(path, suffix) for suffix in (".txt", ".ann")] if path.suffix else []
    return pair if path in pair and all(map(Path.is_file, pair)) else [path]


def find(name: str) -> Path | None:
    """The file or folder, downloaded if need be; None for a bundled sample."""
    if not name:
        raise InputError("the name of the file or corpus is empty")
    if path := on_disk(name):
        return path
    if name in SAMPLES:
        return None
    if name in CATALOGUE:
        return download(name, CATALOGUE[name])
    root = os.environ.get("LIGHTDAL_DATA")
    state = f"LIGHTDAL_DATA is {root}" if root else "LIGHTDAL_DATA is not set"
    if name in BRING_YOUR_OWN:
        source, files = BRING_YOUR_OWN[name]
        raise InputError(
            f"{name} was not found ({state}), and its terms do not let lightdal download it.\n"
            f"{source}\nPut {files} in DIR/{name} and set LIGHTDAL_DATA=DIR. "
            "Or use a corpus that downloads itself, such as uner/da_ddt or wnut17."
        )
    if "://" in name:
        raise InputError(f"{name} is a URL: download the file and name that")
    if Path(name).suffix or Path(name).is_absolute():
        raise InputError(f"{name}: no such file or folder")
    raise InputError(
        f"{name}: no such file, folder or corpus ({state}). "
        f"These need no files: {', '.join([*SAMPLES, *CATALOGUE])}. "
        f"These need yours: {', '.join(BRING_YOUR_OWN)}."
    )
