"""Whole jobs, as functions: what `lightdal train` and `lightdal simulate` do."""

__all__: list[str] = []
