"""A real labelling project: a person is the expert, and one SQLite file keeps what they said."""

from lightdal.project.commands import Project as Project
from lightdal.project.exchange.teaching import Lesson as Lesson
from lightdal.project.workspace import Workspace as Workspace

__all__: list[str] = []
