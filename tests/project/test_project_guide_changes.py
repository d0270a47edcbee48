"""Guides when the labels, the options or the text are not those that they began with."""

import json
import time
from itertools import product

import pytest

from lightdal import InputError, Project, Sentence, load_tagger
from lightdal.corpus import TagSet, write_corpus
from lightdal.guided import load_guided
from lightdal.leaqi.guides.named import lasting_form
from lightdal.project import Workspace, live
from lightdal.project.learning import consulting

pytestmark = pytest.mark.usefixtures("features_like_pristine")
NAMES = dict.fromkeys(["Anna", "Boris", "Clara"], "PER") | dict.fromkeys(["Oslo", "Rome"], "LOC")
TEXT = list(product(list(NAMES)[:3], ["left", "saw"], list(NAMES)[3:], ["today", "again"]))
TAGS = ("B-PER", "O", "B-LOC", "O")


@pytest.fixture
def start(tmp_path):
    def start(guide, labels="PER,LOC"):
        options = {"encoder": "hashed", "evaluation": 0, "guide": guide}
        return Project.init(tmp_path / "p", map(Sentence, TEXT), labels, **options)

    return start


@pytest.fixture
def crowd(tmp_path):
    def crowd(text, tags=TAGS):
        write_corpus([Sentence(words, tags) for words in text], "conll", tmp_path / "crowd.conll")
        return f"file:{tmp_path / 'crowd.conll'}"

    return crowd


@pytest.fixture
def server(chat_server):
    def script(text):
        told = chat_server.requests[-1]["messages"][0]["content"]
        found = [{"text": x, "label": y} for x, y in NAMES.items() if x in text and y in told]
        return json.dumps({"entities": found})

    chat_server.script = script
    return chat_server


def suggested(project, count=24):
    with Workspace(project) as space:
        batch = space.next_batch(count)
        space.release()
    return {offer.sentence.tags for offer in batch}


def tagged(project, guide, text=TEXT):
    return {each.tags for each in load_guided(project.folder / "tagger", guide).tag(text)}


def test_a_gazetteer_follows_a_rename_under_either_name(start, tmp_path):
    old, new = tmp_path / "old.tsv", tmp_path / "new.tsv"
    old.write_text("".join(f"{name}\t{label}\n" for name, label in NAMES.items()))
    new.write_text(old.read_text().replace("PER", "NAME"))
    project = start(f"gazetteer:{old}")
    project.labels(rename={"PER": "NAME"})
    project.add([Sentence(["Anna", "found", "Rome", "dull"])])
    assert project.status()["guides"][0]["sentences"] == 25
    renamed = {("B-NAME", *TAGS[1:])}
    assert suggested(project, 25) == tagged(project, old) == tagged(project, new) == renamed


def test_where_no_guide_answered_nothing_is_learned(start, crowd):
    project = start(crowd(TEXT[::5]))
    assert {x.tags for x in load_tagger(project.folder / "tagger").tag(TEXT)} == {TAGS}


def test_text_that_the_guide_does_not_cover(start, crowd, caplog):
    project = start(crowd(TEXT))
    assert tagged(project, crowd(TEXT[5:9])) == {TAGS}
    assert "No guide has tags for 20 of the 24 sentences" in caplog.text
    with pytest.raises(InputError, match="no tags for any of this text"):
        tagged(project, crowd([("Zed", "met", "Ulm", "once")]))
    assert tagged(project, crowd(TEXT, ["O"] * 4)) == {("O",) * 4}
    assert tagged(project, crowd(TEXT), []) == set()


def test_a_label_with_a_slash_can_be_matched(start, crowd):
    assert suggested(start(crowd(TEXT, ("B-a/b", *TAGS[1:])) + ",a/b=PER")) == {TAGS}


def test_both_files_of_a_dictionary_are_found_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := tmp_path.resolve())
    for name in ("words", "map"):
        (folder / name).touch()
    lasting = lasting_form("dictionary:words,map", TagSet(("N",), "plain"))
    assert lasting == f"dictionary:{folder / 'words'},{folder / 'map'}"


def test_a_higher_cap_keeps_the_other_options(start, server, tmp_path, caplog):
    (tmp_path / "labels.txt").write_text("PER: a person\n")
    project = start(f"{server.guide},requests=5,examples=0,descriptions={tmp_path / 'labels.txt'}")
    project.add(guide=f"{server.guide}/,requests=50")
    with Workspace(project) as space:
        (chat,) = (each.about["chat"] for each in space.model().panel.members)
    assert (chat["requests"], chat["examples"]) == (50, 0)
    assert chat["descriptions"] == {"PER": "a person"}
    assert "answered sentence" not in caplog.text
    with pytest.raises(InputError, match="given twice"):
        project.add(guide=[server.guide, f"{server.guide},examples=1"])


def test_two_askers_share_one_cap(start, server):
    project = start(f"{server.guide},requests=10")
    with Workspace(project) as space:
        before = space.model()
        consulting.ask_about(before, range(7))
        consulting.ask_about(before, range(4, 20))
    assert len(server.asked) == len(set(server.asked)) == 10
    assert project.status()["guides"][0]["requests"]["made"] == 10


def test_a_chat_model_lacks_a_new_label_until_it_is_given_again(start, server):
    project = start(server.guide, "PER")
    suggested(project)
    project.labels(add="LOC")
    assert project.status()["guides"][0]["abstains_on"] == ["LOC"]
    project.add(guide=server.guide)
    assert suggested(project) == {TAGS}
    (guide,) = project.status()["guides"]
    assert (guide["abstains_on"], guide["requests"]["made"]) == ([], 48)


def test_tagging_does_not_pay_for_what_the_project_has(start, server):
    project = start(server.guide)
    project.labels(rename={"PER": "PERSON"}, describe={"LOC": "a town"})
    suggested(project)
    assert tagged(project, f"{server.guide}/") == {("B-PERSON", *TAGS[1:])}
    assert len(server.requests) == 24


def test_a_sitting_asks_again_after_a_failure(start, server, monkeypatch):
    monkeypatch.setattr(live, "FIRST_PAUSE", 0.01)
    works = server.script
    server.script = lambda text: (
        works(text) if len(server.requests) > 5 else lambda handler: handler.send(500, "{}")
    )
    with Workspace(start(f"{server.guide},retries=0"), live=True) as space:
        deadline = time.monotonic() + 60
        while not space.model().panel.progress[0] and time.monotonic() < deadline:
            time.sleep(0.05)
        assert space.model().panel.progress[0]
