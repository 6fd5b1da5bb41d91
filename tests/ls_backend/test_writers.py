"""Each format that we write, proved by its real reader."""

import subprocess
import sys

import datasets
import pytest
import spacy
from spacy.tokens import DocBin

import eventscout
from eventscout.data.corpus import Document, Span
from eventscout.data.formats.writers.write import losses, write
from eventscout.data.splits import parse_shares, split
from eventscout.errors import EventscoutError
from ls_backend.demo.corpus import fully_labelled
from tests.support.marked import attacks, with_roles

AWKWARD = [
    with_roles(
        " 🙂  [Rebels|The agent] re[attacked|Armed: attack]\r\n\t[the\nold town|Place]. ",
        "Armed: attack",
        id="a/1",
        source="wire",
        year=2020,
    ),
    with_roles("[Tom|Agent] and [Ann|Agent] [hit|Attack] it.", id="A 1", complete_for=["Attack"]),
    Document(id="none", text="Nothing happened.", events=()),
    Document(id="unsure", text="They struck.", events=(), disputed=(Span(start=5, end=11),)),
    Document(id="raw", text="Nobody read this."),
]


def test_brat_reads_back_equal(tmp_path):
    write("brat", AWKWARD, tmp_path / "out")
    assert sorted(d.to_line() for d in eventscout.read(tmp_path / "out")) == sorted(
        d.to_line() for d in AWKWARD
    )
    assert (tmp_path / "out/a_1-2.ann").read_text().splitlines()[:2] == [
        "E1\tAttack:T1 Agent:T2 Agent2:T3",
        "T1\tAttack 12 15\thit",
    ]
    with pytest.raises(EventscoutError, match="not empty"):
        write("brat", AWKWARD, tmp_path / "out")


def test_csv_keeps_roles_ids_and_fields(tmp_path):
    write("csv", AWKWARD[:3], tmp_path / "a.csv")
    for read, given in zip(eventscout.read(tmp_path / "a.csv"), AWKWARD[:3], strict=True):
        assert (read.id, read.text, read.events, read.complete_for) == (
            given.id,
            given.text,
            given.events,
            given.complete_for,
        )
    assert eventscout.read(tmp_path / "a.csv")[0].source == "wire"


def test_conll_is_cut_into_sentences_and_says_what_it_lacks(tmp_path):
    documents = [with_roles("[Rebels|Agent] [attacked|Attack] it. It fell."), AWKWARD[-1]]
    write("conll", documents, tmp_path / "a.conll")
    sentences = [
        own
        for own in (tmp_path / "a.conll").read_text().strip().split("\n\n")
        if "DOCSTART" not in own
    ]
    assert [own.split()[::2] for own in sentences] == [
        ["Rebels", "attacked", "it", "."],
        ["It", "fell", "."],
    ]
    assert losses("conll", documents) == [
        "Texts left out, since nobody went through them: 1.",
        "Roles left out: 1.",
    ]


def test_a_docbin_has_the_text_unchanged_and_partial_labels_as_missing(tmp_path):
    write("spacy", AWKWARD, tmp_path / "a.spacy")
    docs = list(DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("en").vocab))
    assert [doc.text for doc in docs] == [own.text for own in AWKWARD[:4]]
    assert [(own.text, own.label_) for own in (*docs[0].spans["sc"], *docs[0].spans["roles"])] == [
        ("attacked", "Armed: attack"),
        ("Rebels", "The agent"),
        ("the\nold town", "Place"),
    ]
    assert [[token.ent_iob_ for token in doc] for doc in docs[1:]] == [
        ["", "", "", "B", "", ""],
        ["O"] * 3,
        ["O", "", "O"],
    ]
    assert (docs[0].user_data["id"], docs[0].user_data["year"]) == ("a/1", 2020)


def test_spacy_trains_on_a_split(tmp_path):
    write("spacy", attacks() + fully_labelled()[:40], tmp_path / "corpus", (0.8, 0.2, 0))
    for line in (
        "init config config.cfg --pipeline spancat",
        "train config.cfg --output out --paths.train "
        "corpus/train.spacy --paths.dev corpus/dev.spacy "
        "--training.max_steps 3",
    ):
        subprocess.run([sys.executable, "-m", "spacy", *line.split()], cwd=tmp_path, check=True)
    assert "Attack" in spacy.load(tmp_path / "out/model-last").get_pipe("spancat").labels


def test_datasets_loads_every_split(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    write("hf", AWKWARD, tmp_path / "out", (0.6, 0.2, 0.2))
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert {name: len(own) for name, own in loaded.items()} == {
        "train": 3,
        "validation": 1,
        "test": 1,
    }
    rows = {row["id"]: row for part in loaded.values() for row in part}
    assert {key: row["text"] for key, row in rows.items()} == {d.id: d.text for d in AWKWARD}
    assert [(own["role"], own["text"]) for own in rows["A 1"]["events"][0]["arguments"]] == [
        ("Agent", "Tom"),
        ("Agent", "Ann"),
    ]
    assert rows["A 1"]["tags"] == [None, None, None, "B-Attack", None, None]
    assert (rows["none"]["tags"], rows["raw"]["tags"]) == (["O"] * 3, [None] * 4)
    assert rows["a/1"]["year"] == 2020


def test_a_split_keeps_near_copies_together_in_any_order():
    texts = [" ".join(f"w{story}x{word}" for word in range(20)) for story in range(50)]
    documents = [
        Document(text=own, story=n)
        for n, text in enumerate(texts)
        for own in (text, f"(Wire) {text.upper()} Updated.")
    ]
    stories = [
        {d.story for d in part} for part in split(documents, parse_shares("80/10/10")).values()
    ]
    assert list(map(len, stories)) == [40, 5, 5]
    assert stories == [
        {d.story for d in part} for part in split(documents[::-1], (0.8, 0.1, 0.1)).values()
    ]


@pytest.mark.parametrize("given", ["80/20", "0/50/50", "a/b/c", "80/-10/30"])
def test_unclear_shares_are_refused(given):
    with pytest.raises(EventscoutError, match="80/10/10"):
        parse_shares(given)
