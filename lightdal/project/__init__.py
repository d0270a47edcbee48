"""A real labelling project: a person is the expert, and one SQLite file keeps what they said."""

from lightdal.project.commands import Project
from lightdal.project.teaching import Lesson

__all__ = ["Lesson", "Project"]
