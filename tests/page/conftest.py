"""A real `lightdal serve` on loopback, and people at real Chromium pages."""

import json
import os
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from lightdal.corpus import Sentence, tokenize
from lightdal.project import Project

CHROMIUM = os.environ.get("LIGHTDAL_CHROMIUM") or shutil.which("chromium")
AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


class Server:
    def __init__(self, folder, *options):
        self.folder, self.options, self.port = folder, options, 0
        self.start()

    def start(self, *more):
        command = [sys.executable, "-m", "lightdal", "serve", self.folder, "--port", str(self.port)]
        self.process = subprocess.Popen([*command, *self.options, *more], stdout=subprocess.PIPE)
        self.url = self.process.stdout.readline().decode().strip()
        self.port, self.token = urlsplit(self.url).port, self.url.partition("?token=")[2]
        assert self.token

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def request(self, path, body=None, headers=()):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_MS / 1000)
        connection.request("GET" if body is None else "POST", path, body, dict(headers))
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def post(self, route, **fields):
        return self.request(f"/{self.token}/api/{route}", json.dumps({"name": "Ana"} | fields))

    def ask(self, route, **fields):
        response = self.post(route, **fields)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def stored(self):
        """Each labelled text's entities, as another process reads them from the disk."""
        Project(self.folder).export(out := self.folder.parent / "stored.jsonl")
        return {
            row["text"]: [
                (row["text"][start:end], label)
                for start, end, label in Sentence(
                    row["tokens"], row["tags"], text=row["text"]
                ).spans()
            ]
            for row in map(json.loads, out.read_bytes().splitlines())
        }


@pytest.fixture(scope="module")
def servers():
    started = []
    yield started
    for server in started:
        server.kill()


@pytest.fixture(scope="module")
def serve(servers, tmp_path_factory):
    """Serves a new project of these sentences, in place of the one before."""

    def start(texts, labels="PER,LOC,ORG", *options, evaluation=0, **init):
        while servers:
            servers.pop().kill()
        folder = tmp_path_factory.mktemp("page") / "news"
        sentences = [tokenize(text) if isinstance(text, str) else text for text in texts]
        Project.init(folder, sentences, labels, encoder="hashed", evaluation=evaluation, **init)
        servers.append(Server(folder, *options))
        return servers[0]

    return start


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH, or LIGHTDAL_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=NO_NETWORK)


class Person:
    def __init__(self, page, server, name):
        self.page, self.editor = page, page.locator(".editor").first
        page.goto(server.url)
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        self.settle()

    def settle(self):
        expect(self.page.locator("main .view")).to_be_visible()
        expect(self.page.locator("[aria-busy=true], .fresh")).to_have_count(0)

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
            self.settle()

    def go(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()
        expect(self.page.locator("nav [aria-current]")).to_have_text(view)
        self.settle()

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    @property
    def text(self):
        return self.editor.get_attribute("aria-label")

    @property
    def spans(self):
        return [
            (
                "".join(mark.locator(".word, .gap").all_text_contents()),
                mark.locator(".tag").text_content(),
            )
            for mark in self.editor.locator("mark").all()
        ]

    def centre(self, word):
        box = self.editor.get_by_text(word, exact=True).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, first, last):
        self.page.mouse.move(*(self.centre(first) if isinstance(first, str) else first))
        self.page.mouse.down()
        self.page.mouse.move(*self.centre(last), steps=2)
        self.page.mouse.up()

    def violations(self):
        """What axe finds that is serious or critical."""
        if not AXE.is_file():
            pytest.skip("needs axe-core: npm ci")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text("utf-8"))
        found = self.page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        serious = [v for v in found["violations"] if v["impact"] in ("serious", "critical")]
        return [(v["id"], [node["html"] for node in v["nodes"]]) for v in serious]


@pytest.fixture
def visit(browser):
    """Opens the page for a person. It may not fail, break its policy, or call anywhere else."""
    contexts, faults = [], []

    def open_page(server, name="Ana", **options):
        contexts.append(browser.new_context(**options))
        page, home = contexts[-1].new_page(), f"http://127.0.0.1:{server.port}/"
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
        page.on(
            "request", lambda r: r.url.removeprefix("blob:").startswith(home) or faults.append(r)
        )
        return Person(page, server, name)

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
