"""A tally of what was repaired, adjusted or left out."""

from collections.abc import Iterator


class Notes:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, str]] = {}

    def add(self, what: str, where: str = "", count: int = 1) -> None:
        """Count `what`, remembering where it first happened."""
        if count:
            before, first = self._seen.get(what, (0, where))
            self._seen[what] = (before + count, first)

    def say(self, what: str) -> None:
        """Note something that is not counted."""
        self._seen[what] = (0, "")

    def snapshot(self) -> dict[str, tuple[int, str]]:
        return self._seen.copy()

    def restore(self, snapshot: dict[str, tuple[int, str]]) -> None:
        self._seen = snapshot

    def __iter__(self) -> Iterator[str]:
        for what, (count, where) in self._seen.items():
            place = f" ({'first at' if count > 1 else 'at'} {where})" if where else ""
            yield f"{what}: {count:,}{place}" if count else what
