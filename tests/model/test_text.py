from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from eventscout.data.tokens import LONGEST_WINDOW, covering, tokenize, trim, windows
from eventscout.features.encoder import Encoder, unpack
from eventscout.features.lexicon import lexicon
from eventscout.features.table import TokenTable
from eventscout.features.words import describe
from scripts import build_lexicon
from tests.support.needs import require

TEXTS = st.lists(
    st.sampled_from(["word ", "End. ", "💥", "袭", "\r\n", "e\u0301", "-", "\u200b"])
    | st.text(max_size=4),
    max_size=300,
).map("".join)


def words_of(text):
    return [text[start:end] for start, end in tokenize(text)]


def test_tokens_in_several_scripts():
    assert words_of("💥 Re-elected,\r\ncafe\u0301 袭击") == [
        "💥",
        "Re",
        "-",
        "elected",
        ",",
        "cafe\u0301",
        "袭",
        "击",
    ]


@given(TEXTS)
def test_windows_hold_every_token_once(text):
    tokens = tokenize(text)
    parts = windows(text, tokens)
    assert [index for window in parts for index in window] == list(range(len(tokens)))
    assert all(0 < len(window) <= LONGEST_WINDOW for window in parts)


@given(TEXTS)
def test_every_token_gets_a_row_that_locates_it(tiny_encoder, text):
    table = TokenTable(["", text], tiny_encoder, ["en"])
    assert [table.locate(range(row, row + 1))[1:] for row in range(len(table))] == tokenize(text)


@pytest.mark.parametrize("dragged", ["broke  out", " broke  out", "broke  out.", "roke  ou"])
def test_a_sloppy_drag_covers_the_same_tokens(dragged):
    text = "War broke  out."
    start = text.index(dragged)
    assert covering(text, tokenize(text), start, start + len(dragged)) == range(1, 3)


def test_trim_keeps_inner_punctuation():
    assert trim("a re-run, too", 1, 10) == (2, 8)


def test_words_past_the_encoders_limit_get_vectors(tiny_encoder):
    table = TokenTable(["zzzzzzzz " * 100], tiny_encoder, ["en"])
    assert torch.allclose(unpack(table.context).norm(dim=-1), torch.ones(100, 2))


def test_cached_vectors_are_the_same_and_need_no_encoder(tiny_encoder_folder):
    encoder = Encoder(str(tiny_encoder_folder), {})
    first = TokenTable(["Rebels attacked."], encoder, ["en"]).context
    encoder.transformer = None
    assert torch.equal(TokenTable(["Rebels attacked."], encoder, ["en"]).context, first)


def test_candidates_are_event_words():
    candidates = [
        w
        for w in ("Flooded", "earthquake", "the", "was", "quickly")
        if describe(w, "en").cues.candidate
    ]
    assert candidates == ["Flooded", "earthquake"]


def test_the_script_builds_the_shipped_wordnet_columns(tmp_path):
    wordnet = Path("/usr/share/wordnet")
    require(wordnet.exists(), "needs Debian's wordnet-base")
    units = tmp_path / "units.tsv"
    units.write_text("lu\tframe\nflood.v\tFilling\n")
    row = next(row for row in build_lexicon.rows(wordnet, units) if row[0] == "flood")
    shipped = lexicon()["flood"]
    assert (float(row[1]), float(row[2]), row[7]) == (
        shipped.verb_share,
        shipped.event_noun_share,
        "Filling",
    )


def test_a_text_has_the_same_vectors_alone_and_among_others_and_close_to_float(
    encoder, monkeypatch
):
    texts = ["Rebels attacked the town.", "Prices rose by 3% in March, the bank said on Friday."]
    quick, exact = (Encoder(encoder.name, None, own) for own in ("int8", "float32"))
    alone, together = (TokenTable(own, quick, ["en"]).context for own in (texts[:1], texts))
    assert torch.equal(alone, together[: len(alone)])
    cosines = (unpack(together) * unpack(TokenTable(texts, exact, ["en"]).context)).sum(-1)
    assert 0.97 < cosines.min() < 1

    monkeypatch.setattr("eventscout.features.encoder.LEAST_FIDELITY", 1)
    assert Encoder(encoder.name).arithmetic == "float32"
