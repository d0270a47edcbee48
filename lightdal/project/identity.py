"""A name for a project that stays the same when its folder is moved or renamed."""

from lightdal.project.workspace import Workspace
from lightdal.storage import fingerprint


def identity(space: Workspace) -> str:
    birth = space.history()[0]
    return fingerprint([str(birth.time), birth.summary])[:16]
