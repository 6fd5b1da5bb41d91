import gzip
import json

import pytest

from eventscout.data.formats.read import read_documents
from eventscout.data.formats.source import Options
from eventscout.errors import EventscoutError

LINE = '{"id": "a", "text": "💥 attacked", "events": [{"type": "Attack", "start": 2, "end": 10}]}\n'


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_documents(tmp_path / name, Options(**options))


def task(*annotations, **data):
    return {"id": 5, "data": data, "annotations": list(annotations)}


def result(tag="label", label="Attack"):
    value = {"start": 2, "end": 10, "text": "attacked", "labels": [label]}
    return {"id": "r", "from_name": tag, "type": "labels", "value": value}


def test_a_file_as_windows_saves_it(tmp_path):
    clean = read(tmp_path, "a.jsonl", LINE * 2)
    assert read(tmp_path, "b.JSONL", "\ufeff" + (LINE + "\n").replace("\n", "\r\n") * 2) == clean
    assert read(tmp_path, "d.jsonl", LINE.replace("Attack", " Attack ") * 2) == clean
    assert read(tmp_path, "c.jsonl.gz", gzip.compress(LINE.encode() * 2)) == clean


def test_plain_text_is_one_unlabelled_text_a_line(tmp_path):
    documents = read(tmp_path, "a.txt", "One\u2028line\r\n\r\nTwo")
    assert [(d.id, d.text, d.events) for d in documents] == [
        ("1", "One\u2028line", None),
        ("3", "Two", None),
    ]


def test_unknown_keys_and_partial_labels_survive(tmp_path):
    record = json.loads(LINE) | {"doc": 3, "complete_for": [], "rejected": [{"start": 0, "end": 1}]}
    assert json.loads(read(tmp_path, "a.jsonl", json.dumps(record))[0].to_line()) == record


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", LINE + "{oops\n", "line 2: not JSON"),
        ("a.jsonl", LINE + LINE.replace("10", "11"), "line 2: the span 2-11 does not fit"),
        ("a.jsonl", LINE + '{"body": "x"}', "line 2: text: Field required"),
        ("a.txt", "café".encode("latin-1"), "not UTF-8"),
        ("a.jsonl.gz", LINE, "Cannot read"),
        ("a.docx", "", "must end in"),
        ("a.json", json.dumps([task(title="a", body="b")]), "--text-field: body, title"),
        (
            "a.json",
            json.dumps([task({"result": [result("a"), result("b")]}, text="💥 attacked")]),
            "--labels-tag: a, b",
        ),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, name, content, cause):
    with pytest.raises(EventscoutError, match=cause):
        read(tmp_path, name, content)


def test_an_export_finds_its_text_and_drops_skips(tmp_path):
    name = {"id": "r", "from_name": "eventscout_name", "value": {"text": ["at tack"]}}
    data = {"title": "Breaking news today", "body": "💥 attacked"}
    annotations = [
        {"result": [result()]},
        {"result": [result(label="New type"), name]},
        {"result": [result()], "was_cancelled": True},
        {"result": []},
    ]
    documents = read(tmp_path, "a.json", json.dumps([task(own, **data) for own in annotations]))
    found = [d.events and [e.key for e in d.events] for d in documents]
    assert found == [[(2, 10, "Attack")], [(2, 10, "Attack")], None, []]


def test_an_official_maven_article_becomes_its_sentences(tmp_path):
    content = [
        {"sentence": "", "tokens": tokens}
        for tokens in (["Calm", "."], ["War", "broke", "out", "."])
    ]
    event = {
        "type": "Process_start",
        "mention": [{"trigger_word": "broke out", "sent_id": 1, "offset": [1, 3]}],
    }
    articles = [
        {"id": "a", "content": content, "events": [event]},
        {"id": "b", "content": content[:1], "candidates": []},
    ]
    calm, war, hidden = read(tmp_path, "train.jsonl", "\n".join(map(json.dumps, articles)))
    assert (calm.events, hidden.events) == ([], None)
    assert [(war.text[e.start : e.end], e.type) for e in war.events] == [
        ("broke out", "Process_start")
    ]
