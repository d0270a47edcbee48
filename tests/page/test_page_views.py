"""Search, Review, Progress and Project, in Chromium."""

import json
from pathlib import Path

from playwright.sync_api import expect

from lightdal.corpus import Sentence, write_corpus
from lightdal.corpus.sample import generate
from lightdal.project import Project

TEXTS = ["Anna flew to New York.", "New York is loud.", "The New York Times said so.", "Ben left."]


def test_search_labels_the_chosen_ones_as_one_change(serve, visit):
    server = serve(TEXTS)
    ana = visit(server)
    ana.go("Search")
    ana.page.get_by_label("Find").fill("New York")
    ana.press("Enter")
    expect(ana.page.locator(".hit")).to_have_count(3)
    ana.page.locator(".hit", has_text="Times").get_by_role("checkbox").uncheck()
    expect(ana.page.get_by_role("combobox")).to_have_value("PER")
    ana.page.get_by_role("combobox").select_option("LOC")
    ana.click("Label 2 occurrences")
    expect(ana.page.locator(".hit mark")).to_have_count(2)
    assert server.stored() == {text: [("New York", "LOC")] for text in TEXTS[:2]}
    ana.page.get_by_role("combobox").select_option("ORG")
    expect(ana.page.locator(".hit :checked")).to_have_count(0)
    ana.click("Undo")
    expect(ana.page.locator(".hit mark")).to_have_count(0)
    assert server.stored() == {}


def test_review_settles_a_dispute_and_corrects_in_place(serve, visit):
    server = serve(TEXTS)
    ids = {
        word: server.ask("search", term=word, limit=1)["hits"][0]["sentence"]["id"]
        for word in ("Anna", "Ben")
    }
    for name, word, label in ("Ben", "Anna", "PER"), ("Cy", "Anna", "ORG"), ("Cy", "Ben", "LOC"):
        server.ask(
            "answer", name=name, id=ids[word], spans=[{"start": 0, "end": 1, "label": label}]
        )
    server.ask("flag", id=ids["Ben"], note="Not sure")
    ana = visit(server)
    page, entries = ana.page, ana.page.locator(".entry .editor")
    ana.go("Review")
    expect(entries).to_have_count(2)
    for menu, choice, word in (
        ("By", "Ben", "Anna"),
        ("With the label", "LOC", "Ben"),
        ("Show", "flagged", "Ben"),
    ):
        page.get_by_role("combobox", name=menu).select_option(choice)
        expect(entries).to_have_count(1)
        expect(entries).to_contain_text(word)
        page.get_by_role("combobox", name=menu).select_option(index=0)
        expect(entries).to_have_count(2)
    page.get_by_label("Show").select_option("disputed")
    expect(page.locator(".side .tag")).to_have_text(["PER", "ORG"])
    left, right = (side.bounding_box() for side in page.locator(".side").all())
    assert left["y"] == right["y"]
    ana.click("Use this answer: Ben")
    expect(page.locator(".side")).to_have_count(0)

    page.get_by_label("Show").select_option("flagged")
    expect(page.locator(".note")).to_have_text("Flagged: Not sure")
    ana.drag("Ben", "Ben")
    ana.press("1 Enter")
    assert server.stored() == {TEXTS[0]: [("Anna", "PER")], TEXTS[3]: [("Ben", "PER")]}
    assert Project(server.folder).status()["disputed_sentences"] == 0


def test_the_project_grows_and_its_history_undoes(serve, visit):
    server = serve(TEXTS[3:])
    ana = visit(server)
    page, labels = ana.page, ana.page.locator(".label-list .chip")
    ana.press("Home 1 Enter")
    ana.go("Project")
    page.get_by_label("New label").fill("TEAM")
    page.get_by_label("What it covers").fill("A side in a sport")
    ana.click("Add the label")
    ana.click("Edit PER")
    page.get_by_role("dialog").get_by_label("Name").fill("Person")
    ana.click("Save")
    ana.click("Merge ORG")
    page.get_by_label("Merge into").select_option("TEAM")
    ana.click("Merge")
    ana.click("Drop LOC")
    ana.click("Drop")
    expect(labels).to_have_text(["Person", "TEAM"])
    page.locator(".history tr", has_text="dropped LOC").get_by_role("button").click()
    expect(labels).to_have_text(["Person", "LOC", "TEAM"])
    expect(page.locator(".label-list")).to_contain_text("A side in a sport")

    page.get_by_label("Text to add").fill("Ben came back. 你好。")
    file = {"name": "more.csv", "mimeType": "text/csv", "buffer": b"id,text\n1,Ben sang.\n"}
    page.get_by_label("Or files").set_input_files(file)
    ana.click("Add the text")
    expect(page.locator("#notices")).to_contain_text("Added 2 sentences from pasted")
    page.get_by_label("Text to tag").fill("Ben left.")
    ana.click("Tag it")
    expect(page.locator(".trial mark")).to_have_text("BenPerson")
    with page.expect_download() as download:
        ana.click("Download")
    row = json.loads(Path(download.value.path()).read_bytes())
    assert (download.value.suggested_filename, row["tags"]) == (
        "news.jsonl",
        ["B-Person", "O", "O"],
    )
    assert Project(server.folder).status()["sentences"] == 4
    ana.go("Label")
    expect(ana.editor).to_be_visible()


def test_progress_and_what_axe_finds_with_thirty_labels(serve, visit, tmp_path):
    gold = [Sentence(*row) for row in generate("en", "train")[:160]]
    labels = ["PER", "LOC", "ORG", "MISC", *(f"kind {n}" for n in range(26))]
    server = serve(gold, labels, evaluation=30)
    project = Project(server.folder)
    wrong = Sentence(gold[0].tokens, ["B-kind 3", *["O"] * (len(gold[0]) - 1)])
    for name, answers in ("Ben", gold[:140]), ("Cy", [wrong, *gold[1:9]]):
        write_corpus(answers, "jsonl", tmp_path / f"{name}.jsonl")
        project.teach(tmp_path / f"{name}.jsonl", annotator=name)
    ana = visit(server, viewport={"width": 800, "height": 700})
    page = ana.page
    keys = page.locator(".labels kbd").all_text_contents()
    colours = page.locator(".labels button").evaluate_all(
        "all => all.map(e => getComputedStyle(e).backgroundColor)"
    )
    assert len(set(keys)) == len(set(colours)) == 30

    def check():
        ana.settle()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        for scheme in "dark", "light":
            page.emulate_media(color_scheme=scheme)
            assert ana.violations() == [], scheme

    ana.press("Home 1")
    expect(page.locator("#spoken")).to_contain_text(": PER")
    check()
    ana.press("?")
    check()
    ana.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator(".editor")).to_be_focused()
    ana.press("/")
    expect(page.locator(".hit").first).to_be_visible()
    check()
    ana.go("Progress")
    status = server.ask("status")
    expect(page.locator(".figure").first).to_have_text(f"{100 * status['f1']['score']:.1f}")
    expect(page.locator(".advice")).to_have_text(status["advice"])
    expect(page.locator(".curve circle")).to_have_count(
        len(status["curve"]) + bool(status["forecast"])
    )
    expect(page.locator("main")).to_contain_text(
        f"agree at an F1 of {100 * status['agreement']['f1']:.1f}"
    )
    check()
    page.get_by_role("link", name="Settle 1 dispute").click()
    expect(page.locator(".side")).to_have_count(2)
    check()
    ana.go("Project")
    check()
