import json

import pytest


@pytest.fixture
def file(tmp_path):
    """Write text, bytes or JSON records to a file, and return its path."""

    def write(content, name="data.txt"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def entities():
    """Each sentence's names with their labels, or None if it has no tags."""

    def of(corpus):
        return [
            s.tags and [(s.layout()[0][a:b], label) for a, b, label in s.spans()] for s in corpus
        ]

    return of
