"""A running `lightdal serve` and a Chromium, for the benchmarks of the page."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, sync_playwright

NO_NETWORK = [
    "--disable-background-networking",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
READY = ".card[aria-busy=false]:not(.fresh) .editor"


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """Yields the page's address."""
    command = [sys.executable, "-m", "lightdal", "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def ask(address: str, route: str, **fields: object) -> Any:
    connection = HTTPConnection(urlsplit(address).netloc)
    path = f"/{address.partition('?token=')[2]}/api/{route}"
    connection.request("POST", path, json.dumps({"name": "script"} | fields))
    response = connection.getresponse()
    reply = response.read()
    connection.close()
    assert response.status == 200, reply
    return json.loads(reply)


@contextmanager
def chromium() -> Iterator[Browser]:
    program = os.environ.get("LIGHTDAL_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_NETWORK)


def open_page(browser: Browser, address: str, name: str) -> Page:
    """With its first sentence in sight."""
    page = browser.new_page()
    page.set_default_timeout(600_000)
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_selector(READY)
    return page
