import json
import shutil
import time

import pytest

from lightdal import InputError, Project, Sentence, load_tagger
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.guided import load_guided
from lightdal.project import Workspace
from lightdal.taggers.appraisal import PRACTISED

LABELS = "PER,LOC,ORG,MISC"
THEIRS = {"PER": "person", "LOC": "company", "ORG": "GPE"}
"""It takes places for organisations and the other way round, and knows no MISC."""


@pytest.fixture(scope="module")
def few(gold):
    return dict(list(gold.items())[:150])


@pytest.fixture(scope="module")
def crowd(tmp_path_factory, gold):
    def theirs(tags):
        return [tag[:2] + THEIRS[tag[2:]] if tag[2:] in THEIRS else "O" for tag in tags]

    path = tmp_path_factory.mktemp("crowd") / "crowd.jsonl"
    write_corpus([Sentence(words, theirs(tags)) for words, tags in gold.items()], "jsonl", path)
    return f"file:{path}"


@pytest.fixture(scope="module")
def untouched(tmp_path_factory, few, crowd):
    folder = tmp_path_factory.mktemp("guided")
    Project.init(folder, map(Sentence, few), LABELS, encoder="hashed", guide=crowd)
    return folder


@pytest.fixture
def guided(untouched, tmp_path):
    return Project(shutil.copytree(untouched, tmp_path / "guided"))


@pytest.fixture
def chatty(chat_server, few, tmp_path):
    """Its chat model knows the right answers, and quotes one name too many."""
    known = {each.layout()[0]: each for each in map(Sentence, few, few.values())}

    def script(text):
        names = [{"text": text[a:b], "label": label} for a, b, label in known[text].spans()]
        return json.dumps({"entities": [*names, {"text": "Nowhere", "label": "LOC"}]})

    chat_server.script = script
    options = {"encoder": "hashed", "guide": f"{chat_server.guide},requests=40"}
    return Project.init(tmp_path / "chatty", map(Sentence, few), LABELS, **options)


def offered(project, count=12, **options):
    with Workspace(project) as space:
        batch = space.next_batch(count, **options)
        space.release()
    return [offer for offer in batch if offer.reason == "chosen"]


def test_the_guide_suggests_and_is_corrected_and_judged(guided, label_round, gold, crowd, capsys):
    assert {offer.source for offer in offered(guided)} == {"guide"}
    label_round(guided, 40)
    batch = offered(guided, 20)
    assert batch == offered(guided, 20, strategy="guided") != offered(guided, 20, strategy="ranker")
    assert "guide and tagger" in {offer.source for offer in batch}
    pairs = [x for o in batch for x in zip(o.sentence.tags, gold[o.sentence.tokens], strict=True)]
    names = [ours == right for ours, right in pairs if right[2:] in ("LOC", "ORG")]
    assert sum(names) > 0.8 * len(names) > 0

    guide, alone, kept = guided.status()["guides"]
    assert (guide["name"], guide["abstains_on"], guide["judged"]) == (crowd, ["MISC"], 10)
    assert [guide["by_type"][x]["recall"] for x in ("PER", "LOC")] == [1, 0]
    assert alone["f1"] == pytest.approx(guided.status()["f1"]["score"])
    assert kept["f1"] > guide["f1"]
    assert main(["status", str(guided.folder)]) == 0
    assert "100.0 / 100.0" in capsys.readouterr().out

    unseen, folder = list(gold)[300:], guided.folder / "tagger"
    alone, kept = (
        sum(each.tags == gold[each.tokens] for each in tagger.tag(unseen))
        for tagger in (load_tagger(folder), load_guided(folder, crowd))
    )
    assert kept > alone > 10


@pytest.mark.parametrize("name", ["batch.jsonl", "batch.conll", "batch.json"])
def test_a_guides_labels_are_never_the_experts(name, guided, exported, tmp_path):
    assert any(each.tags for each in guided.select(20, tmp_path / name))
    try:
        guided.teach(tmp_path / name)
    except InputError as error:
        assert "--confirmed" in str(error) or "no " in str(error)  # noqa: PT017
    assert (guided.status()["expert_labels"], exported(guided)) == (0, [])


def test_it_follows_new_text_and_labels_and_can_be_undone(guided, gold, crowd):
    guided.labels(rename={"PER": "human"}, drop="ORG")
    guided.add(map(Sentence, list(gold)[150:170]))
    (guide,) = guided.status()["guides"]
    assert (guide["sentences"], guide["abstains_on"]) == (170, ["MISC"])
    labels = {span.label for offer in offered(guided, 60) for span in offer.sentence.spans()}
    assert labels == {"human", "LOC"}
    guided.undo(next(x["id"] for x in guided.history() if x["kind"] == "guide"))
    assert guided.status()["guides"] == []
    with pytest.raises(InputError, match="learned without a guide"):
        load_guided(guided.folder / "tagger", crowd)
    with pytest.raises(InputError, match="guided needs a guide"):
        offered(guided, strategy="guided")


def test_a_function_is_never_run_from_the_store(project_of, caplog):
    project = project_of("Bo ran.", guide=lambda words: ["B-PER", *"O" * (len(words) - 1)])
    project.add([Sentence(["Al", "sat"])])
    assert "it is not kept in the project" in caplog.text
    assert project.status()["guides"][0]["sentences"] == 1


def test_a_column_of_the_texts(tmp_path):
    (path := tmp_path / "text.conll").write_text("Bo B-PER O\nran O O\n\nAl O O\nsat O O\n")
    options = {"encoder": "hashed", "evaluation": 0, "tag_field": 3, "guide": "column:2"}
    project = Project.init(tmp_path / "p", path, "PER", **options)
    assert {x.sentence.tags for x in offered(project)} == {("B-PER", "O"), ("O", "O")}
    path.write_text("Cy B-PER O\nleft O O\n")
    project.add(path, tag_field=3, guide="column:2")
    assert [guide["sentences"] for guide in project.status()["guides"]] == [3]


@pytest.mark.parametrize("guide", ["file:nowhere.conll", lambda words: ["B-DATE"] * len(words)])
def test_a_bad_guide_leaves_no_project(guide, project_of, tmp_path):
    with pytest.raises(InputError, match=r"nowhere|DATE"):
        project_of("Bo ran.", guide=guide)
    assert not (tmp_path / "small" / "project.db").exists()


def test_both_taggers_are_calibrated_and_tag_gives_the_guided_one_in_parts(
    guided, label_round, few, crowd, tmp_path, monkeypatch, capsys
):
    label_round(guided, 30)
    kept, folder = load_guided(guided.folder / "tagger", crowd), str(guided.folder / "tagger")
    assert len({kept.calibration, kept.standalone.calibration, PRACTISED.usual}) == 3
    sentences = [*map(Sentence, few), Sentence(["Unheard", "of"])]
    write_corpus(sentences, "jsonl", text := tmp_path / "text.jsonl")
    monkeypatch.setattr("lightdal.jobs.tagging.WORDS_PER_PART", 500)
    assert main(["tag", "--tagger", folder, str(text), "--guide", crowd]) == 0
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    wanted = [[pytest.approx(x, abs=2e-4) for x in each] for each in kept.entities(sentences)]
    assert [row["spans"] for row in rows] == wanted != kept.standalone.entities(sentences)


def test_a_slow_guide_is_asked_as_sentences_are_chosen(project, untouched):
    project.add(guide=f"tagger:{untouched / 'tagger'}", no_wait=True)
    assert {offer.source for offer in offered(project)} == {"guide"}
    assert 12 <= project.status()["guides"][0]["sentences"] < 30
    project.add()
    assert project.status()["guides"][0]["sentences"] == 400


def test_a_chat_model_is_asked_about_what_matters_under_its_cap(
    chatty, chat_server, label_round, sample_of, gold, caplog
):
    assert not chat_server.requests
    chatty.labels(describe={"MISC": "anything else"})
    label_round(chatty, 8)
    first = len(chat_server.requests)
    assert 8 <= first <= 10
    assert all(o.sentence.tags == gold[o.sentence.tokens] for o in offered(chatty, 4))
    turns = [turn["content"] for each in chat_server.requests[first:] for turn in each["messages"]]
    assert "MISC: anything else" in turns[0]
    assert len(turns) == 10 * len(chat_server.requests[first:])
    assert not any(each.text in turn for each in sample_of(chatty)[:2] for turn in turns)

    offered(chatty, 50)
    assert len(chat_server.asked) == len(set(chat_server.asked)) == 40
    assert "has reached its cap" in caplog.text
    chatty.add(guide=f"{chat_server.guide},requests=45")
    offered(chatty, 50)
    assert len(chat_server.asked) == len(set(chat_server.asked)) == 45
    guide = chatty.status()["guides"][0]
    assert (guide["precision"], guide["sentences"]) == (1, 45)
    assert guide["requests"] == dict.fromkeys(
        ["cap", "made", "answered", "dropped"], 45
    ) | dict.fromkeys(["failed", "cut_off", "malformed"], 0)
    assert not any(b"sk-only" in x.read_bytes() for x in chatty.folder.rglob("*") if x.is_file())


def test_a_failing_chat_model_stops_no_work(chatty, chat_server):
    chat_server.script = lambda text: lambda handler: handler.send(500, "{}")
    assert len(offered(chatty, 20)) == 15
    assert chatty.status()["guides"][0]["requests"]["failed"] == 5


def test_in_a_sitting_it_is_asked_in_the_background(chatty, caplog):
    with Workspace(chatty, live=True) as space:
        assert "The cap for scripted is 40" in caplog.text
        sources, deadline = [], time.monotonic() + 120
        while sources != ["guide"] * 3 and time.monotonic() < deadline:
            time.sleep(0.1)
            sources = [offer.source for offer in space.next_batch(4) if offer.reason == "chosen"]
            space.release()
    assert sources == ["guide"] * 3
    assert "failed" not in caplog.text
