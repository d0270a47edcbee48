"""The Label view, in Chromium. Labels have the keys 1, 2, 3 in the order PER, LOC, ORG."""

from playwright.sync_api import expect

from lightdal.cli import main
from lightdal.corpus import split_text
from lightdal.project import Project

TOWNS = ["Oslo", "Lima", "Quito", "Accra", "Hanoi", "Perth", "Turin", "Cork"]
TRIPS = [f"Zelda Quill went to {town} by train." for town in TOWNS]


def changes(server, kind):
    return [
        c for c in server.ask("history", limit=99, answers=True)["changes"] if c["kind"] == kind
    ]


def test_the_keyboard_alone_and_then_the_mouse(serve, visit):
    server = serve([text := "Then Anna Maria Berg left Nordic Rail for Oslo."])
    ana = visit(server)
    for keys, spans in [
        ("ArrowRight ArrowRight ArrowRight Shift+ArrowRight 2", [("Maria Berg", "LOC")]),
        ("1", [("Maria Berg", "PER")]),
        ("Alt+ArrowLeft Shift+ArrowRight", [("Anna Maria Berg left", "PER")]),
        ("Shift+ArrowLeft End ArrowLeft 2", [("Anna Maria Berg", "PER"), ("Oslo", "LOC")]),
        ("Space Backspace", [("Oslo", "LOC")]),
        ("z", [("Anna Maria Berg", "PER"), ("Oslo", "LOC")]),
        ("Home Shift+End Delete Escape", []),
    ]:
        ana.press(keys)
        assert ana.spans == spans, keys

    ana.drag("Maria", "Anna")
    ana.press("1 3")  # The second key arms its label, and leaves the span alone.
    ana.drag("Nordic", "Rail")
    ana.drag("left", "left")
    assert ana.spans == [("Anna Maria", "PER"), ("left", "ORG"), ("Nordic Rail", "ORG")]
    ana.press("Escape")
    for word, part in ("left", "remove"), ("Anna", "end"):
        ana.page.mouse.move(*ana.centre(word))
        box = (
            ana.editor.locator("mark", has_text=word).locator(f"[data-part={part}]").bounding_box()
        )
        if part == "remove":
            ana.page.mouse.move(box["x"] + 4, box["y"] - 4, steps=20)
            ana.page.mouse.click(box["x"] + 4, box["y"] - 6)
        else:
            ana.drag((box["x"] + 6, box["y"] + box["height"] / 2), "Berg")
    ana.drag("Oslo", "Oslo")
    ana.page.get_by_role("button", name="LOC").click()
    ana.press("Enter")
    expect(ana.page.locator("#saved")).to_have_text("Saved")
    expect(ana.page.locator(".card")).to_contain_text("No sentence is left")
    wanted = [("Anna Maria Berg", "PER"), ("Nordic Rail", "ORG"), ("Oslo", "LOC")]
    assert server.stored() == {text: wanted}


def test_offsets_in_any_script_and_text_that_looks_like_markup(serve, visit):
    label = "<img src=x onerror=alert(1)>"
    marks = {
        "😀👩‍🔬 Anna 🇳🇴 Berg 𝒳 waved.": ("Anna", "Berg", "Anna 🇳🇴 Berg"),
        "𠮷田先生明天去北京大学。": ("北", "京", "北京"),
        "昨日さくらは東京へ行った。": ("さ", "ら", "さくら"),
        "เขาไปเชียงใหม่วันนี้": ("ชี", "ม่", "ชียงใหม่"),
        "Google زارت ليلى حسن مدينة عمّان أمس.": ("ليلى", "حسن", "ليلى حسن"),
        "<script>alert(1)</script> &amp; <b>Lima</b>": ("Lima", "Lima", "Lima"),
    }
    server = serve(marks, [label, "LOC"])
    ana = visit(server, "<i>Ana</i>")
    for _ in marks:
        ana.press("Home Shift+End Delete Escape")
        ana.drag(*marks[ana.text][:2])
        ana.press("1")
        if arabic := ana.text.startswith("Google"):
            assert ana.centre("ليلى")[0] > ana.centre("حسن")[0] > ana.centre("أمس")[0]
            ana.press("ArrowLeft Shift+ArrowLeft 2")
        assert ana.editor.get_attribute("dir") == ("rtl" if arabic else "ltr")
        ana.press("Enter")
    assert server.stored() == {
        text: [(name, label), *[("مدينة عمّان", "LOC")] * text.startswith("Google")]
        for text, (*_, name) in marks.items()
    }
    for view in "Review", "Progress", "Project":
        ana.go(view)
        expect(ana.page.locator("main")).to_contain_text(label)
        expect(ana.page.locator("main")).to_contain_text("<i>Ana</i>")
        expect(ana.page.locator("main :is(img, script, b, i)")).to_have_count(0)


def test_suggestions_skip_flag_back_undo_and_chosen_keys(serve, visit):
    server = serve(split_text(" ".join(TRIPS), document="trips"))
    ana = visit(server)
    first = ana.text
    near = TRIPS[i - 1 if (i := TRIPS.index(first)) else 1]
    assert near in " ".join(ana.page.locator(".context").all_text_contents())
    ana.press("Home Shift+ArrowRight 1 Enter")
    second = ana.text
    assert second != first
    assert ana.spans == [("Zelda Quill", "PER")]
    expect(ana.editor.locator("mark.suggested")).to_have_count(1)

    ana.page.keyboard.press("f")
    ana.page.get_by_label("Note").fill("Is s a name?")
    ana.press("Enter")
    expect(ana.page.locator(".note")).to_have_text("Flagged: Is s a name?")
    ana.press("s")
    third = ana.text
    ana.page.reload()
    ana.settle()
    assert ana.text == third
    ana.press("b")
    assert (ana.text, ana.spans) == (second, [])
    ana.press("b Space 3 Enter n")
    assert ana.text == third
    assert server.stored() == {first: [("Zelda Quill", "ORG")]}
    ana.press("z")
    assert (ana.text, ana.spans) == (first, [("Zelda Quill", "ORG")])
    assert server.stored() == {first: [("Zelda Quill", "PER")]}

    ana.press("?")
    ana.page.get_by_role("dialog").get_by_role("button", name="LOC").click()
    ana.press("s Escape")  # It was the key that skips, so the two swap.
    ana.press("Space s Enter")
    assert server.stored() == {first: [("Zelda Quill", "LOC")]}
    ana.page.reload()
    expect(ana.page.get_by_role("button", name="Skip")).to_have_text("Skip2")
    status = Project(server.folder).status()
    assert (status["skipped_sentences"], status["flagged_sentences"]) == (1, 1)
    assert status["seconds"] > 0

    ana.settle()
    [(_, label)] = ana.spans
    server.ask("relabel", name="Ben", old=label, new="Renamed")
    expect(ana.editor.locator(".tag")).to_have_text("Renamed")


def test_evaluation_sentences_have_no_suggestions(serve, visit, tmp_path):
    (tmp_path / "names.tsv").write_text("Zelda Quill\tPER\n")
    ana = visit(serve(TRIPS, evaluation=3, gazetteer=tmp_path / "names.tsv"))
    bare = []
    for _ in TRIPS:
        evaluation = ana.page.locator(".card h2").text_content() == "Evaluation sentence"
        bare += [ana.text] * evaluation
        assert ana.spans == ([] if evaluation else [("Zelda Quill", "PER")])
        ana.press("Enter")
    assert len(bare) == 3


def test_two_people_and_a_command_at_once(serve, visit, tmp_path):
    server = serve(TRIPS)
    ana, ben = visit(server), visit(server, "Ben")
    batch = Project(server.folder).select(2, tmp_path / "batch.jsonl")
    seen = [sentence.text for sentence in batch]
    for _ in range(3):
        seen += [ana.text, ben.text]
        for person in ana, ben:
            person.page.keyboard.press("Enter")
        for person in ana, ben:
            person.settle()
    assert sorted(seen) == sorted(TRIPS)
    assert sorted(c["annotator"] for c in changes(server, "answer")) == ["Ana"] * 3 + ["Ben"] * 3
    assert main(["labels", str(server.folder), "--add", "VEHICLE"]) == 0
    expect(ben.page.get_by_role("button", name="VEHICLE")).to_be_visible()


DOUBLE_PRESS = """new MutationObserver((_, watch) => {
  const card = document.querySelector(".card.fresh[aria-busy=false]");
  card?.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
  if (card) watch.disconnect();
}).observe(document.querySelector(".card"), {attributes: true})"""


def test_slips_lose_nothing(serve, visit):
    server = serve(TRIPS)
    ana, other_tab = visit(server), visit(server)
    first = ana.text
    ana.press("Home Shift+ArrowRight 1")
    ana.page.reload()
    ana.settle()
    ana.page.evaluate(DOUBLE_PRESS)
    ana.press("Enter")
    other_tab.press("Enter")
    expect(other_tab.page.locator("#notices")).to_contain_text("answered meanwhile")
    assert (other_tab.text, other_tab.spans) == (first, [("Zelda Quill", "PER")])
    assert server.stored() == {first: [("Zelda Quill", "PER")]}

    second, id = ana.text, ana.editor.get_attribute("data-id")
    server.ask("answer", name="Ben", id=id, spans=[{"start": 0, "end": 1, "label": "ORG"}])
    ana.press("s b")
    assert (ana.text, ana.spans) == (second, [])  # Ben's answer is not hers.
    ana.press("b z")
    assert server.stored() == {second: [("Zelda", "ORG")]}
    assert server.ask("stay") == {}


def test_a_server_that_is_killed_in_mid_work(serve, visit):
    server = serve(TRIPS)
    ana = visit(server)
    page, texts = ana.page, [ana.text]

    def lose_the_reply(route):
        route.fetch()
        server.kill()
        route.abort()

    page.route("**/api/flag", lambda route: route.fulfill(status=503, body="The disk is full."))
    page.keyboard.press("f")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The disk is full. 1 change kept")
    page.unroute("**/api/flag")
    ana.settle()
    assert len(changes(server, "flag")) == 1

    # The answer is on disk, but the page cannot know that.
    page.route("**/api/answer", lose_the_reply, times=1)
    ana.press("Home Shift+ArrowRight 1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not answering. 1 change kept")
    expect(page.locator("#saved")).to_have_text("1 waiting")
    page.keyboard.press("Enter")
    server.start()
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.get_by_role("alert")).to_be_hidden()
    ana.settle()
    assert len(changes(server, "answer")) == 1

    # This one never arrives, and the page is closed too.
    texts.append(ana.text)
    server.kill()
    ana.press("Space 3")
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_have_text("1 waiting")
    page.goto("about:blank")
    assert list(server.stored()) == texts[:1]
    server.start()
    page.goto(server.url)
    expect(page.locator("#saved")).to_have_text("Saved")
    ana.settle()
    assert ana.text not in texts
    assert len(changes(server, "answer")) == 2
    names = [[("Zelda Quill", "PER")], [("Zelda Quill", "ORG")]]
    assert server.stored() == dict(zip(texts, names, strict=True))
