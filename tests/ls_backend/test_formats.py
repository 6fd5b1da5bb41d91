"""Tables, flat exports, CoNLL and brat, as people save them; and every export read back."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eventscout.data.corpus import Document, Event
from eventscout.data.formats.label_studio.hypertext import BREAK
from eventscout.data.formats.label_studio.surfaces import plain_text, read_span, write_span
from eventscout.data.formats.read import read_documents
from eventscout.data.formats.source import Options
from eventscout.data.formats.writers.write import AS_TEXT
from eventscout.data.tokens import is_word, tokenize
from eventscout.errors import EventscoutError
from ls_backend.domain.imports import as_submitted
from tests.support.marked import roles_in

TEXT = "💥 Late news,\nrebels attacked; then left."
SPAN = {"start": 20, "end": 28, "text": "attacked", "labels": ["Attack"]}
FLAT = [
    {"id": 1, "annotation_id": 5, "body": TEXT, "title": "Some late news today", "label": [SPAN]},
    {"id": 2, "annotation_id": 6, "body": "Calm.", "title": "Nothing to report today"},
    {"id": 3, "body": "Unread.", "title": "Nobody has seen this"},
]
FOUND = [(TEXT, [("attacked", "Attack")]), ("Calm.", []), ("Unread.", None)]


@pytest.fixture
def read(tmp_path):
    def gist(name, content, **options):
        (tmp_path / name).write_bytes(content.encode())
        return [
            (d.text, d.events and [(d.text[e.start : e.end], e.type) for e in d.events])
            for d in read_documents(tmp_path / name, Options(**options))
        ]

    return gist


def as_csv(rows, separator=","):
    output = io.StringIO()
    writer = csv.DictWriter(output, rows[0], delimiter=separator, lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        row | ({"label": json.dumps(row["label"])} if "label" in row else {}) for row in rows
    )
    return output.getvalue()


def test_json_min_and_csv_exports_as_people_save_them(read):
    assert read("a.json", json.dumps(FLAT)) == FOUND
    header, _, body = as_csv(FLAT).partition("\n")
    for content in (
        as_csv(FLAT),
        as_csv(FLAT, ";"),
        "sep=;\n" + as_csv(FLAT, ";"),
        "\ufeff" + as_csv(FLAT).replace("\n", "\r\n"),
        f"\n{header.upper()}\n\n{body},,,,\n",
    ):
        assert read("a.csv", content) == FOUND


def test_offsets_that_count_carriage_returns_are_kept(read):
    row = FLAT[0] | {"body": TEXT.replace("\n", "\r\n"), "label": [SPAN | {"start": 21, "end": 29}]}
    assert read("a.csv", as_csv([row])) == [(row["body"], FOUND[0][1])]


def test_an_old_export_counted_an_emoji_twice(read):
    result = [{"from_name": "l", "value": SPAN | {"start": 21, "end": 29}}]
    old = {"data": {"body": TEXT}, "completions": [{"result": result}]}
    assert read("a.json", json.dumps(old)) == FOUND[:1]


def test_a_span_that_quotes_other_words_is_reported(read, caplog):
    row = {"id": 1, "text": TEXT, "label": [SPAN | {"text": "fled"}]}
    assert read("a.json", json.dumps([row], indent=1)) == FOUND[:1]
    assert "a.json, line 2, task 1: a span is noted as 'fled'" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Text\nRebels attacked, then left.\n"),
        ("a.csv", 'ID; date ;Story\n7;2024-01-02;"Rebels attacked, then left."\n'),
        ("a.tsv", "source\tbody\nwire\tRebels attacked, then left.\n"),
        ("a.json", '[{"lang": "en", "body": "Rebels attacked, then left."}]'),
        ("a.json", '["Rebels attacked, then left."]'),
    ],
)
def test_the_text_field_is_found(read, name, content):
    assert read(name, content) == [("Rebels attacked, then left.", None)]


def test_a_quotation_in_a_tsv_stays_as_it_is(read):
    texts = ['"Go, he said.', "They went.", 'It ends."', '"Go," he said.']
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert read("a.tsv", content) == [(text, None) for text in texts]


def test_annotations_of_something_else_leave_a_text_unlabelled(read):
    row = {"id": 1, "annotation_id": 2, "text": "Fine.", "sentiment": "Good"}
    task = {"data": row, "annotations": [{"result": [{"value": {"choices": ["Good"]}}]}]}
    assert (
        read("a.json", json.dumps([row])) == read("a.json", json.dumps([task])) == [("Fine.", None)]
    )


def test_rows_of_one_task_join_and_others_with_its_id_do_not(read):
    other = {"id": 1, "annotation_id": 9, "body": "Another text, from another export.", "title": ""}
    assert read("a.json", json.dumps([FLAT[0], other, FLAT[0]])) == [FOUND[0], (other["body"], [])]


def test_predictions_and_disputes_are_never_imported_as_annotations():
    event = {"type": "A", "start": 0, "end": 1}
    settled, empty = Document(text="a", events=[event]), Document(text="b", events=[])
    disputed = Document(text="c", events=[], disputed=[{"start": 0, "end": 1}])
    guessed = Document(text="d", events=[event | {"score": 0.9}])
    assert [d.is_annotated for d in as_submitted([settled, empty, disputed])] == [True, True, False]
    assert not any(d.is_annotated for d in as_submitted([guessed, empty]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "title,body\nOne two three,Four five six\n", "--text-field: body, title"),
        ("a.csv", "Rebels attacked the town.\nThey left.\n", "line 1: .* must name the columns"),
        ("a.csv", "id,text\n1,One\n2,Two, three\n", "line 3: 3 cells under 2 columns"),
        ("a.csv", 'id,text\n1,"One\n2,Two\n', "line 2: a double quote"),
        (
            "a.csv",
            as_csv(FLAT).replace("Calm.,Nothing to report today,", "a,b,[{"),
            "line 4: 'label'",
        ),
        ("a.tsv", "News\t2024\nid\ttext\n1\tOne two\n", "line 2: this row names the columns"),
        ("a.conll", "War O\nbroke\n", "line 2: expected a token"),
        (
            "a.json",
            '[\n{"data": {"text": "a"}},\n{"data": {}, "annotations": 3}]',
            "line 3, task 2",
        ),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", '{"text": "\\ud83d"}', "half of an emoji"),
    ],
    ids=range(10),
)
def test_a_bad_record_is_named(read, name, content, cause):
    with pytest.raises(EventscoutError, match=cause):
        read(name, content)


def test_conll_in_label_studios_form_and_in_others(read):
    ours = "-DOCSTART- -X- O\r\nWar -X- _ O\r\n"
    ours += "broke -X- _ B-A b\r\nout -X- _ I-A b\r\n\r\n\r\nO -X- _ O"
    assert read("a.conll", ours) == [("War broke out", [("broke out", "A b")]), ("O", [])]
    others = "hit VBD S-A\nran VBD I-B\noff RP E-B\nran VBD I-B\n\n军\tO\n袭\tB-A\n击\tI-A\n"
    numbered = "# id = 1\n1\tNew York\tB-A\tNNP\n2\tfell\tO\tVBD\n"
    assert read("a.conll", numbered) == [("New York fell", [("New York", "A")])]
    assert read("a.conll", others) == [
        ("hit ran off ran", [("hit", "A"), ("ran off", "B"), ("ran", "B")]),
        ("军袭击", [("袭击", "A")]),
    ]


@pytest.mark.parametrize(("line_end", "shift"), [("\n", 0), ("\r\n", 0), ("\r\n", 1)])
def test_brat_events_with_their_roles(tmp_path, line_end, shift):
    (tmp_path / "a.txt").write_bytes(f"\ufeffNews.{line_end}Rebels attacked.".encode())
    (tmp_path / "b.txt").write_text("Unlabelled.")
    marks = [
        f"T1\tGroup {6 + shift} {12 + shift}\tRebels",
        f"T2\tAttack {13 + shift} {21 + shift}\tattacked",
        "E1\tAttack:T2 Agent:T1 Agent2:T1",
        "A1\tNegated E1",
    ]
    (tmp_path / "a.ann").write_bytes(line_end.join(marks).encode())
    first, second = read_documents(tmp_path)
    (event,) = first.events
    assert (first.text[event.start : event.end], second.events) == ("attacked", None)
    assert roles_in(first.text, event) == {"Agent": "Rebels"}
    assert read_documents(tmp_path / "a.ann") == [first]
    (tmp_path / "a.ann").write_text("T1\tGroup 0 5\tRebels")
    with pytest.raises(EventscoutError, match=r"a\.ann, line 1: these words are not"):
        read_documents(tmp_path)


PIECES = [
    "war",
    "é",
    "e\u0301",
    "💥",
    "袭击",
    " ",
    "\n",
    "\r\n",
    "\t",
    ",",
    ";",
    '"',
    "'",
    "=",
    "O",
    "-",
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda own: "".join(own) + " end")


@st.composite
def documents(draw):
    text = draw(texts)
    words = [token for token in tokenize(text) if is_word(text[slice(*token)])]
    spans = sorted(draw(st.sets(st.sampled_from(words), min_size=1, max_size=3)))
    name = draw(st.sampled_from(["Attack", "=1+1", "'=x", "É"]))
    return Document(id="1", text=text, events=[Event(type=name, start=s, end=e) for s, e in spans])


@pytest.mark.parametrize("kind", AS_TEXT)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(document=documents())
def test_each_export_reads_back_with_the_same_triggers(read, kind, document):
    parts = read(f"a.{kind}", "".join(AS_TEXT[kind]([document])))
    text, events = "".join(own for own, _ in parts), [e for _, own in parts for e in own]
    assert events == [(document.text[e.start : e.end], e.type) for e in document.events]
    assert "".join(text.split()) == "".join(document.text.split())


@pytest.mark.parametrize("kind", ["Text", "Paragraphs", "HyperText"])
@given(before=st.lists(texts, max_size=2), document=documents())
def test_offsets_survive_each_surface(kind, before, document):
    text = BREAK.join([*before, document.text, "last"])
    for event in document.events:
        shift = len(text) - len(document.text) - len(BREAK + "last")
        span = event.start + shift, event.end + shift
        assert read_span(write_span(kind, text, *span), text) == span


def test_html_is_counted_as_the_browser_counts_it():
    text = plain_text("HyperText", "<h1>A&amp;💥</h1><script>x</script><p>b<br><i>c</i>d</p>")
    assert text.replace(BREAK, "|") == "|A&💥||b\ncd|"
    assert write_span("HyperText", text, 8, 10)["globalOffsets"] == {"start": 5, "end": 7}
    assert write_span("Paragraphs", f"a{BREAK}💥 b", 4, 5)["startOffset"] == 3


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (("/div[1]/p[2]/text()[2]", 4), ("/div[1]/p[2]/text()[2]", 12)),
        (("/div/p[2]/text()[2]", 4), ("/div[1]/p[2]/b[1]", 0)),
    ],
)
def test_a_span_in_html_with_only_xpaths(read, start, end):
    html = "<div><p>💥 One.</p><p>Two<br>💥, attacked<b>!</b></p></div>"
    value = {"start": start[0], "startOffset": start[1], "end": end[0], "endOffset": end[1]}
    result = [{"from_name": "label", "value": value | {"hypertextlabels": ["Attack"]}}]
    content = json.dumps([{"data": {"html": html}, "completions": [{"result": result}]}])
    assert read("a.json", content)[0][1] == [("attacked", "Attack")]
    with pytest.raises(EventscoutError, match=r"task 1: the span .*p\[3\].* does not fit"):
        read("a.json", content.replace("p[2]", "p[3]"))


def test_a_row_with_too_few_cells_is_reported(read, caplog):
    assert len(read("a.csv", "id,text,source\n1,One two,wire\nThree four,wire\n")) == 2
    assert "line 3: only 2 of 3 cells" in caplog.text


def test_offsets_that_a_script_has_turned_into_floats_or_strings(read):
    row = FLAT[0] | {"label": [SPAN | {"start": 20.0, "end": "28"}]}
    assert read("a.json", json.dumps([row])) == FOUND[:1]


def test_two_spellings_of_a_type_and_an_empty_file_are_reported(read, caplog):
    events = [{"type": name, "start": 0, "end": 3} for name in ("Attack", "attack")]
    read("a.jsonl", json.dumps({"text": "Hit", "events": events}))
    read("b.csv", "id,text\n")
    assert "'Attack' and 'attack' differ" in caplog.text
    assert "b.csv holds no record" in caplog.text
