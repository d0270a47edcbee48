"""The labelling page: a server on a `Workspace`, and the scripts in `static/` that it sends."""

from lightdal.project.page.server import serve as serve

__all__: list[str] = []
