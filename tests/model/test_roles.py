"""The learned role head."""

from itertools import product

import pytest

from eventscout.data.corpus import Argument, Document
from eventscout.data.metrics import evaluate
from eventscout.data.schema import Schema
from eventscout.features.encoder import Encoder
from eventscout.roles.training import labelled_with_roles
from eventscout.settings import MULTILINGUAL_ENCODER
from eventscout.storage import load_pipeline, save_pipeline
from eventscout.training.round import train
from tests.support.marked import roles_in, with_roles

SCHEMA = Schema.of(["Attack"])


@pytest.fixture(scope="module", autouse=True)
def no_parser():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("eventscout.projection.aligner.has_parser", lambda: False)
        yield


def nested(agent, target, place):
    """The place lies inside the target."""
    document = with_roles(f"[{agent}|Agent] [attacked|Attack] [{target} in {place}|Target].")
    (event,), start = document.events, document.text.index(place)
    arguments = (*event.arguments, Argument(role="Place", start=start, end=start + len(place)))
    return document.model_copy(
        update={"events": [event.model_copy(update={"arguments": arguments})]}
    )


@pytest.fixture(scope="module")
def pipeline(encoder):
    parts = (
        ("Rebels", "Armed men", "The militia"),
        ("a bus", "the old market"),
        ("Lima", "Oslo", "Cairo"),
    )
    return train([nested(*own) for own in product(*parts)], encoder, schema=SCHEMA).pipeline


def test_roles_nest_and_are_saved_with_the_model(pipeline, encoder, tmp_path):
    text = "Gunmen attacked a school in Nairobi."
    save_pipeline(pipeline, tmp_path)
    for own in (pipeline, load_pipeline(tmp_path, lambda *_: encoder)):
        ((event,),) = own.predict([text])
        assert roles_in(text, event) == {
            "Agent": "Gunmen",
            "Target": "a school in Nairobi",
            "Place": "Nairobi",
        }


def test_given_triggers_are_kept_and_their_arguments_found_anew(pipeline):
    gold = nested("Soldiers", "the bridge", "Kabul")
    wrong = with_roles(
        gold.text.replace("attacked the bridge", "[attacked|Attack] [the bridge|Agent]")
    )
    found = list(pipeline.with_arguments([wrong, Document(text="Rebels attacked.")]))
    assert (evaluate([(gold, found[0])]).roles.f1, found[1]) == (100, [])


def test_a_texts_roles_do_not_depend_on_its_neighbours(pipeline):
    texts = [
        "Gunmen attacked a school in Nairobi.",
        nested("Many men " * 9 + "there", "us", "Rome").text,
    ]
    assert next(pipeline.predict(texts)) == next(pipeline.predict(texts[:1]))


def test_roles_in_chinese():
    lines = [
        f"[{agent}|Agent]昨天[袭击|Attack]了[{target}|Target]。"
        for agent, target in product(
            ("叛军", "武装分子", "海盗", "士兵", "敌人"),
            ("村庄", "警察局", "一艘货船", "港口", "学校"),
        )
    ]
    trained = train(list(map(with_roles, lines)), Encoder(MULTILINGUAL_ENCODER, {}), schema=SCHEMA)
    text = "军队昨天袭击了机场。"
    ((event,),) = trained.pipeline.predict([text])
    assert text[event.start : event.end] == "袭击"
    assert roles_in(text, event) == {"Agent": "军队", "Target": "机场"}


def test_a_text_that_is_older_than_the_roles_does_not_teach_that_there_are_none():
    documents = [with_roles("Rebels [attacked|Attack]."), nested("Rebels", "a bus", "Lima")]
    assert [text for text, _ in labelled_with_roles(documents)] == [1]


def test_only_the_default_encoder_starts_from_shipped_weights(encoder, tiny_encoder):
    assert encoder.pretrained("roles") and not tiny_encoder.pretrained("roles")
