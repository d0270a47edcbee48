"""The few calls that `sync` makes to a Label Studio server, through its makers' library."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from lightdal.corpus.limits import brief
from lightdal.errors import InputError

Json = dict[str, Any]
KEY = "LABEL_STUDIO_API_KEY"
MODEL = "lightdal"
"""Label Studio shows the predictions of only one "model version"."""
PATIENCE_SECONDS = 300


class Studio:
    """One project there, once `open` has found or made it."""

    def __init__(self, client: Any, url: str) -> None:
        self.client, self.url, self.number = client, url, 0

    def open(self, mark: str, title: str, config: str) -> str:
        """Return the labelling config of the oldest project whose description holds `mark`."""
        ours = [each for each in self.client.projects.list() if mark in (each.description or "")]
        project = min(ours, key=lambda each: each.id, default=None) or self.client.projects.create(
            title=title,
            description=f"Filled by lightdal sync, which finds it by this mark: {mark}",
            label_config=config,
            show_collab_predictions=True,
            model_version=MODEL,
        )
        self.number = project.id
        return project.label_config or ""

    def configure(self, config: str) -> None:
        self.client.projects.update(self.number, label_config=config)

    def tasks(self) -> list[Json]:
        """Its export of all tasks, with each annotator's email address in place of their number."""
        chunks = self.client.projects.exports.download_sync(
            self.number, download_all_tasks=True, download_resources=False, export_type="JSON"
        )
        tasks = json.loads(b"".join(chunks))
        names = {user.id: user.email for user in self.client.users.list()}
        for answer in (answer for task in tasks for answer in task["annotations"]):
            if isinstance(number := answer.get("completed_by"), int):
                answer["completed_by"] = names.get(number, number)
        return tasks

    def add(self, tasks: Sequence[Json]) -> None:
        self.client.projects.import_tasks(self.number, request=tasks)

    def remove(self, task: Json) -> None:
        self.client.tasks.delete(str(task["id"]))

    def suggest(self, task: Json, result: list[Json]) -> None:
        """Make this the prediction of a task."""
        ours = [
            p for p in self.client.predictions.list(task=task["id"]) if p.model_version == MODEL
        ]
        if not ours:
            self.client.predictions.create(task=task["id"], result=result, model_version=MODEL)
        elif ours[0].result != result:
            self.client.predictions.update(ours[0].id, result=result)


@contextmanager
def connect(url: str) -> Iterator[Studio]:
    """Whatever goes wrong with the server inside the block becomes an `InputError`."""
    url, key = _checked(url), os.environ.get(KEY, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError(f"set {KEY} to an access token, from Label Studio's Account & Settings")
    try:
        from httpx import HTTPError, InvalidURL  # type: ignore[import-not-found, unused-ignore]
        from label_studio_sdk import LabelStudio
        from label_studio_sdk.core.api_error import ApiError
    except ImportError:
        raise InputError(
            "sync needs Label Studio's library: pip install 'label-studio-sdk>=2,<3'"
        ) from None
    try:
        # A request that is sent again unasked could import its tasks twice.
        client = LabelStudio(base_url=url, api_key=key, timeout=PATIENCE_SECONDS, max_retries=0)
        yield Studio(client, url)
    except (HTTPError, InvalidURL) as error:
        raise InputError(f"cannot reach Label Studio at {url}: {error}") from None
    except (ApiError, json.JSONDecodeError) as error:
        status, body = getattr(error, "status_code", None), getattr(error, "body", None)
        if not isinstance(body, dict):
            raise InputError(f"{url} does not answer as Label Studio does") from None
        what = f"the token in {KEY}" if status == 401 else f"a request with {status}"
        detail = body.get("validation_errors") or body.get("detail")
        raise InputError(f"Label Studio at {url} refused {what}: {detail}") from None


def _checked(url: str) -> str:
    try:
        if (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname:
            return url.rstrip("/")
    except ValueError:
        pass
    raise InputError(f"{brief(url)} is not an address such as http://localhost:8080")
