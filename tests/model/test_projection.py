import numpy as np
import pytest

from eventscout.data.corpus import Document, Mention, Rejection, Seed, types_in
from eventscout.data.schema import Schema
from eventscout.projection.alignment import Structure, align
from eventscout.projection.expansion import Bid, _seed_by_seed, _settle, expand
from eventscout.projection.parser import Parser
from eventscout.projection.settings import Expansion
from eventscout.projection.structure import Dependent, Tree
from eventscout.training.round import train
from ls_backend.demo.corpus import fully_labelled, parse_marked
from tests.support.marked import roles_in, with_roles

DISMISSALS = ["The board fired the chief executive on Monday.", "The club fired its coach."]
SHOTS = ["The soldier fired a shot into the air.", "He fired a shot at the car."]
FIRED = parse_marked("The company [fired|Dismiss] its manager after the scandal.")


def projected(encoder, seeds, texts, parser=None, **settings):
    pool = [text if isinstance(text, Document) else Document(text=text) for text in texts]
    found = expand(seeds, pool, encoder, parser, Expansion(**settings))
    return {document.text: document.events for document in found}


def test_one_fired_reaches_its_own_sense_only(encoder):
    assert list(projected(encoder, [FIRED], DISMISSALS + SHOTS, neighbours=5)) == DISMISSALS
    assert len(projected(encoder, [FIRED], DISMISSALS + SHOTS, neighbours=1)) == 1


def test_rival_types_and_unmarked_uses_are_counter_evidence(encoder):
    rival = parse_marked("A guard [fired|Attack] a shot into the crowd.")
    found = projected(encoder, [FIRED, rival], DISMISSALS + SHOTS)
    assert [found[text][0].type for text in (DISMISSALS[1], SHOTS[0])] == ["Dismiss", "Attack"]
    unmarked = Document(text="The bank fired its chief executive.", events=[])
    assert projected(encoder, [FIRED, unmarked], DISMISSALS) == {}


def test_a_rejected_projection_does_not_come_back(encoder):
    refused = Document(text=DISMISSALS[0], rejected=[Rejection(start=10, end=15, type="Dismiss")])
    assert DISMISSALS[0] not in projected(encoder, [FIRED], [refused], least_score=0)


def test_labels_cross_between_verbs_of_like_meaning(encoder):
    seed = parse_marked("She [fried|Cook] the potatoes in a pan of hot oil.")
    texts = ["She boiled the potatoes in a pan of hot water.", "She sold the potatoes in a shop."]
    texts += [document.text for document in fully_labelled()[:150]]
    assert list(projected(encoder, [seed], texts)) == texts[:1]
    assert projected(encoder, [seed], texts, least_kinship=2) == {}


def test_the_alignment_is_the_best_partial_one():
    def structure(relations, vectors):
        return Structure([Dependent(r, (0, 1), ()) for r in relations], np.array(vectors), False)

    seed = structure(["subj", "obj", "mod_in"], [[1, 0], [0, 1], [1, 0]])
    other = structure(["obj", "subj", "mod_at"], [[0.6, 0.8], [1, 0], [0, 1]])
    pairs = align(seed, other, Expansion(same_relation=1, pair_cost=0.9))
    assert {i: (j, round(term, 2)) for i, (j, term) in pairs.items()} == {0: (1, 1.1), 1: (0, 0.9)}


def test_competing_seeds_are_settled_for_the_best_total():
    near, far = Mention(0, 0, 1), Mention(1, 0, 1)
    bids = [Bid(0, near, 0.9), Bid(0, far, 0.8), Bid(1, near, 0.7)]
    assert {bid.target for bid in _seed_by_seed(bids, 1)} == {near}
    assert {(bid.seed, bid.target) for bid in _settle(bids, 1)} == {(0, far), (1, near)}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Rebels [attacked|T] a town at dawn.", "subj Rebels, obj a town, mod_at dawn"),
        ("The town was [attacked|T] by rebels.", "obj The town, subj rebels"),
        ("The rebels tried to [attack|T] the town.", "subj The rebels, obj the town"),
        ("She ordered the men to [attack|T] the town.", "subj the men, obj the town"),
        ("The men crossed the river and [attacked|T] us.", "subj The men, obj us"),
        ("We met the men who [attacked|T] the town.", "subj the men, obj the town"),
        ("Their [invasion|T] of the island failed.", "subj Their, obj the island"),
    ],
)
def test_arguments_are_read_off_the_parse(parser, line, expected):
    document = parse_marked(line)
    tree, (trigger,) = Tree(document.text, parser.parse([document.text])[0], 0), document.events
    found = tree.dependents(trigger.start, trigger.end)
    assert (
        ", ".join(f"{d.relation} {document.text[slice(*d.extents[1])]}" for d in found) == expected
    )


def test_roles_follow_a_passive_and_carry_their_seed(encoder, parser):
    seed = with_roles("[Armed rebels|Agent] [attacked|Attack] [the village|Target].", id="s")
    text = "The town was attacked by armed gunmen."
    (event,) = projected(encoder, [seed], [text], parser)[text]
    assert roles_in(text, event)["Target"] == "The town"
    assert roles_in(text, event)["Agent"].endswith("armed gunmen")
    assert event.seed == Seed(id="s", start=13, end=21)
    assert projected(encoder, [seed], [text], least_score=0)[text][0].arguments == ()


def test_a_parse_is_cached(parser, monkeypatch):
    cache = {}
    parses = Parser(cache).parse(DISMISSALS)
    monkeypatch.setattr("eventscout.projection.parser._pipeline", None)
    assert Parser(cache).parse(DISMISSALS) == parses


def test_training_reads_unreviewed_projections_as_pool(tiny_encoder):
    labelled, rest = fully_labelled()[:40], fully_labelled()[40:100]
    mark = {"type": "Attack", "seed": {"id": 1, "start": 0, "end": 1}, "weight": 0.5}
    projected = [
        Document(text=d.text, events=[mark | {"start": 0, "end": 2}], complete_for=[]) for d in rest
    ]
    schema = Schema.of(types_in(labelled))
    one, other = (
        train([*labelled, *pool], tiny_encoder, schema=schema).pipeline.triggers.network
        for pool in (projected, [Document(text=d.text) for d in rest])
    )
    assert np.allclose(one.seen_codes.detach(), other.seen_codes.detach(), atol=1e-4)
