"""Comparisons of strategies on labelled corpora: paired seeds, in parallel, resumable."""

__all__: list[str] = []
