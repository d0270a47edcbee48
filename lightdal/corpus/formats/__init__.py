"""One file per format."""

__all__: list[str] = []
