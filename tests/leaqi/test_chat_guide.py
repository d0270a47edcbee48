import json
import socket
import sys

import pytest

from lightdal import simulate
from lightdal.corpus import Sentence, TagSet
from lightdal.errors import InputError
from lightdal.leaqi.guides import prompts
from lightdal.leaqi.guides.named import open_guide

TAGSET = TagSet(("LOC", "PER"))
OSLO = json.dumps({"entities": [{"text": "Oslo", "label": "LOC"}]})


def sentence(text, tags=None):
    return Sentence(text.split(), tags and tags.split())


def asked(server, *texts, options="", answers=()):
    chat = open_guide(server.guide + options, TAGSET)
    chat.ask(list(map(sentence, texts)), answers)
    said = chat.suggest([text.split() for text in texts])
    return [" ".join(tag or "?" for tag in tags) for tags in said], dict(chat.counts)


@pytest.mark.parametrize(
    ("text", "names", "expected", "dropped"),
    [
        ("York and New York", ["York=PER", "New York=LOC"], "B-PER O B-LOC I-LOC", 0),
        ("Paris left Paris", ["Paris=PER", "Paris=LOC"], "B-PER O B-LOC", 0),
        ("Oslo , oslo", ["OSLO=location"], "B-LOC O B-LOC", 0),
        ("St . Ives", ["St. Ives=LOC"], "B-LOC I-LOC I-LOC", 0),
        ("Osloites ran", ["Oslo=LOC", "Bergen=LOC", "=PER"], "O O", 3),
        ("May told us the US may go", ["US=LOC", "May=PER"], "B-PER O O O B-LOC O O", 0),
        ("in May", ["May=DATE"], "O ?", 0),
    ],
)
def test_quoted_names_are_placed_on_whole_words(text, names, expected, dropped):
    tags, count = prompts.placed([x.split("=") for x in names], text.split(), TAGSET.labels)
    assert (" ".join(tag or "?" for tag in tags), count) == (expected, dropped)


def test_the_prompt_has_labels_descriptions_and_the_most_similar_answers(chat_server, tmp_path):
    (tmp_path / "labels.txt").write_text("LOC: a town, or a river\n")
    answers = [
        sentence("ferry to Kiel", "O O B-LOC"),
        sentence("Bo sang", "B-PER O"),
        sentence('a ferry "}]', "O O O"),
        Sentence(["a", "ferry"], ["O", None]),
    ]
    options = f",examples=1,descriptions={tmp_path / 'labels.txt'}"
    asked(chat_server, 'a ferry "}]', options=options, answers=answers)
    (request,) = chat_server.requests
    system, *turns = (each["content"] for each in request["messages"])
    assert "- LOC: a town, or a river\n- PER\n" in system
    assert list(map(json.loads, turns)) == [
        {"text": "ferry to Kiel"},
        {"entities": [{"text": "Kiel", "label": "LOC"}]},
        {"text": 'a ferry "}]'},
    ]
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["entities"]["items"]["properties"]["label"]["enum"] == [
        "LOC",
        "PER",
    ]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("Oslo is a city.", "malformed"),
        ('{"entities": [{"text": 3, "label": "LOC"}]}', "malformed"),
        ('{"entities": {}}', "malformed"),
        ("[" * 100_000, "malformed"),
        (None, "malformed"),
        (lambda handler: handler.complete(OSLO, "length"), "cut off"),
    ],
    ids=range(6),
)
def test_a_bad_reply_is_an_abstention_and_is_not_paid_for_twice(reply, outcome, chat_server):
    chat_server.script = lambda text: reply
    assert asked(chat_server, "to Oslo") == (["? ?"], {"requests": 1, outcome: 1})
    assert asked(chat_server, "to Oslo") == (["? ?"], {})


@pytest.mark.parametrize("body", ["<html>", '{"choices": []}', '{"error": {"code": 502}}'])
def test_what_is_no_reply_has_failed_and_is_asked_again(body, chat_server):
    chat_server.script = lambda text: lambda handler: handler.send(200, body)
    assert asked(chat_server, "Oslo", *"abcdefghij")[1] == {"requests": 5, "failed": 5}
    chat_server.script = lambda text: OSLO
    assert asked(chat_server, "Oslo")[0] == ["B-LOC"]


def test_malformed_replies_end_the_asking_too(chat_server):
    chat_server.script = lambda text: "Gladly!"
    assert asked(chat_server, *"abcdefghij")[1] == {"requests": 5, "malformed": 5}


@pytest.mark.parametrize("key", ["sk-made-up\u200b", "sk-made-up\n"])
def test_a_key_that_cannot_be_sent_is_refused(key, chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(InputError, match="OPENAI_API_KEY has a space or"):
        asked(chat_server, "Oslo")


def test_a_refused_connection_is_not_charged(chat_server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        chat = open_guide(f"llm:m@http://127.0.0.1:{deaf.getsockname()[1]}/v1,retries=0", TAGSET)
        chat.ask(list(map(sentence, "abcdefgh")))
    assert (chat.counts["requests"], chat.counts["failed"]) == (0, 5)


def test_a_local_model_is_not_asked_through_a_proxy(chat_server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert asked(chat_server, "a")[1] == {"requests": 1, "answered": 1}


def test_a_rate_limit_is_waited_out(chat_server):
    replies = [lambda handler: handler.send(429, "{}")] * 2 + [f"```json\n{OSLO}\n```"]
    chat_server.script = lambda text: replies.pop(0)
    assert asked(chat_server, "to Oslo") == (["O B-LOC"], {"requests": 1, "answered": 1})


def test_a_timeout_abstains_and_is_asked_again_later(chat_server):
    chat_server.script = lambda text: lambda handler: chat_server.closing.wait()
    found = asked(chat_server, "to Oslo", options=",timeout=0.05,retries=0")
    assert found == (["? ?"], {"requests": 1, "failed": 1})
    chat_server.script = lambda text: OSLO
    assert asked(chat_server, "to Oslo")[0] == ["O B-LOC"]


def test_a_server_that_keeps_failing_is_left_alone(chat_server):
    chat_server.script = lambda text: lambda handler: handler.send(500, "{}")
    _, counts = asked(chat_server, *map(str, range(50)), options=",retries=0")
    assert counts["failed"] == len(chat_server.requests) == 5


def test_the_cap_is_shown_first_and_kept_and_the_key_is_not(chat_server, tmp_path, caplog):
    shown = []
    chat_server.script = lambda text: shown.append(caplog.text) or OSLO
    tags, _ = asked(chat_server, "Oslo", "Oslo", "a", "b", options=",requests=2")
    assert (tags, chat_server.asked) == (["B-LOC", "B-LOC", "O", "?"], ["Oslo", "a"])
    assert "is 2 requests" in shown[0]
    assert "127.0.0.1" in shown[0]
    assert "The key in OPENAI_API_KEY goes with it" in shown[0]
    assert chat_server.requests[0]["authorization"] == "Bearer sk-only-for-tests"
    stored = [path.read_text() for path in tmp_path.rglob("*.json")]
    assert len(stored) == 2
    assert "sk-only" not in "".join(stored) + caplog.text


def test_a_refused_key_stops_at_once_and_is_not_repeated(chat_server):
    chat_server.script = lambda text: (
        lambda x: x.send(401, '{"error": {"message": "bad key sk-only-for-tests"}}')
    )
    with pytest.raises(InputError, match=r"bad key \[the key\].*OPENAI_API_KEY"):
        asked(chat_server, "a", "b", "c")
    assert len(chat_server.requests) == 1


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        ("llm:model", "written llm:MODEL@URL"),
        ("llm:m@http://me:secret@127.0.0.1/v1", "no password"),
        ("llm:m@http://127.0.0.1:port/v1", "not a URL"),
        ("llm:m@http://127.0.0.1/v1,requests=many", "expected a number"),
        ("llm:m@http://127.0.0.1/v1,requests=-1", "requests must"),
        ("llm:m@http://127.0.0.1/v1,cap=5", "choose from requests"),
    ],
)
def test_a_bad_name_is_refused(guide, message):
    with pytest.raises(InputError, match=message):
        open_guide(guide, TAGSET)


def test_without_the_client_the_message_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match=r"pip install 'lightdal\[llm\]'"):
        open_guide("llm:m@http://127.0.0.1/v1", TAGSET)


def test_a_simulation_shares_the_cap_and_gives_no_label_away(chat_server, texts):
    options = {"encoder": "hashed", "dimensions": 16, "seeds": 1, "budget": 4}
    for _ in range(2):
        results = simulate(
            *texts, strategies="guided", guide=f"{chat_server.guide},requests=20", **options
        )
    tests = {each.layout()[0] for each in texts[1]}
    assert len(chat_server.asked) == 20
    assert sum(text in tests for text in chat_server.asked) >= 10
    assert {len(each["messages"]) for each in chat_server.requests} == {2}
    assert {texts[0][i].layout()[0] for i in results.runs[0].chosen} <= set(chat_server.asked)
    assert any("Of 20 requests to scripted: 20 answered" in note for note in results.notes)
