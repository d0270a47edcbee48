"""How a project knows the user's files again, wherever they or the project have moved."""

import hashlib
import os
from pathlib import Path
from urllib.parse import quote

from lightdal.corpus.folders import beside, files_under


def name_of(path: Path) -> str:
    """Quoted as in a URL, since a file's name may hold bytes that are not text."""
    return quote(os.fsencode(path.resolve().name))


def digest(path: Path) -> str | None:
    """Of a file or a folder's files, with brat's annotations. A pipe has none."""
    if not (path.is_file() or path.is_dir()):
        return None
    total = hashlib.sha256()
    for file in files_under(path):
        for part in (file, beside(file, ".ann")):
            if part.is_file():
                total.update(part.read_bytes())
    return total.hexdigest()
