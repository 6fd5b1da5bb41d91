"""Training and prediction, mostly with the real encoder on the demo's sentences."""

from collections import Counter
from dataclasses import replace

import pytest
import torch

from eventscout.data.corpus import NEW_TYPE, Document, Event, Rejection
from eventscout.data.folds import is_held_out
from eventscout.data.metrics import evaluate
from eventscout.data.schema import Schema
from eventscout.discovery import assign_marked, discover
from eventscout.errors import EventscoutError
from eventscout.settings import Paper, Settings
from eventscout.storage import load_pipeline, save_pipeline
from eventscout.training.round import train
from ls_backend.demo.corpus import SEEN_TYPES, built_in, fully_labelled, parse_marked

POOL = fully_labelled()[80:]


def pre_labels(pipeline, text):
    return {text[event.start : event.end]: event.type for event in next(pipeline.predict([text]))}


def f1_on_pool(pipeline, types):
    gold = [document.model_copy(update={"complete_for": list(types)}) for document in POOL]
    return evaluate(
        zip(gold, pipeline.predict(d.text for d in gold), strict=True)
    ).classification.f1


def cluster_of(pipeline, trigger):
    return max(pipeline.clusters, key=lambda cluster: cluster.triggers.get(trigger, 0))


def test_seen_types_are_learnt(demo_pipeline):
    assert f1_on_pool(demo_pipeline, SEEN_TYPES) > 80


def test_the_best_clusters_are_the_hidden_types(demo_pipeline):
    gold = {(d.text, e.start): e.type for d in POOL for e in d.events}
    found, shown = set(), []
    for cluster, mentions in discover(demo_pipeline, [Document(text=d.text) for d in POOL])[:10]:
        name, count = Counter(gold.get((d.text, e.start)) for d, e in mentions).most_common(1)[0]
        if count >= 0.7 * len(mentions) and name not in (None, *SEEN_TYPES):
            found.add(name)
        shown += [name] * cluster.shown
    assert len(found) >= 6
    assert len(shown) >= 4
    assert set(shown) <= found


def test_clusters_keep_their_ids_in_the_next_round(demo_pipeline, encoder):
    known = demo_pipeline.clusters
    later = train(
        built_in()[:-40],
        encoder,
        schema=Schema.of(SEEN_TYPES),
        settings=Settings(seed=1),
        known_clusters=known,
        first_free_id=1000,
    ).pipeline
    for trigger in ("resign", "sue", "injure"):
        assert cluster_of(later, trigger).id == cluster_of(demo_pipeline, trigger).id


def test_a_cluster_that_people_keep_deleting_is_no_longer_shown(demo_pipeline, encoder):
    documents, text = built_in(), "The tenants sued their landlord."
    assert pre_labels(demo_pipeline, text) == {"sued": NEW_TYPE}
    for index in [i for i, d in enumerate(documents) if " sued " in d.text and d.events is None][
        :3
    ]:
        start = documents[index].text.index(" sued ") + 1
        rejected = [Rejection(start=start, end=start + 4)]
        documents[index] = Document(
            text=documents[index].text, events=[], complete_for=[], rejected=rejected
        )
    assert pre_labels(train(documents, encoder, schema=Schema.of(SEEN_TYPES)).pipeline, text) == {}


def test_a_promoted_type_is_learnt_from_its_cluster_alone(demo_pipeline, encoder):
    documents = [d.model_copy(update={"complete_for": list(SEEN_TYPES)}) for d in built_in()[:80]]
    promoted = cluster_of(demo_pipeline, "injure").id
    for document, prediction in zip(POOL, demo_pipeline.analyse(d.text for d in POOL), strict=True):
        seeds = [
            Event(type="T", start=e.start, end=e.end, weight=0.5)
            for e in prediction.induced
            if e.cluster == promoted
        ]
        documents.append(Document(text=document.text, events=seeds or None, complete_for=[]))
    pipeline = train(documents, encoder, schema=Schema.of([*SEEN_TYPES, "T"])).pipeline
    found = pre_labels(pipeline, "Two hikers were injured, and the warden resigned.")
    assert found == {"injured": "T", "resigned": NEW_TYPE}
    assert f1_on_pool(pipeline, SEEN_TYPES) > f1_on_pool(demo_pipeline, SEEN_TYPES) - 3


def test_names_alone_give_pre_labels(encoder):
    pipeline = train(
        [Document(text=d.text) for d in POOL], encoder, schema=Schema.of(SEEN_TYPES)
    ).pipeline
    assert f1_on_pool(pipeline, SEEN_TYPES) > 50


def test_a_trigger_at_word_3000_is_found(demo_pipeline):
    text = "The old harbour is quiet and grey in the winter. " * 300 + "Then rebels attacked it."
    assert pre_labels(demo_pipeline, text) == {"attacked": "Attack"}


def test_one_answer_a_text_in_order(demo_pipeline):
    answers = demo_pipeline.predict(["", "Police arrested him.", " \n", "💥"])
    assert [len(events) for events in answers] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("lines", "text", "trigger"),
    [
        (
            [
                f"{who} [broke out|T] {when}."
                for who in ("Fire", "War", "Flu")
                for when in ("today", "at dawn", "again")
            ],
            "A riot broke  out.",
            "broke  out",
        ),
        (
            [
                f"{who}[袭击|T]了{what}"
                for who in ("军队", "村庄", "城市")
                for what in ("城市", "村庄", "军队")
            ],
            "军袭击了村",
            "袭击",
        ),
    ],
)
def test_phrases_and_unspaced_text(tiny_encoder, lines, text, trigger):
    pipeline = train(
        [parse_marked(line) for line in lines], tiny_encoder, schema=Schema.of(["T"])
    ).pipeline
    assert pre_labels(pipeline, text)[trigger] == "T"


@pytest.mark.parametrize("count", [0, 1, 10])
@pytest.mark.parametrize("pool", [[], [Document(text="Gunmen attacked a bus.")]])
def test_tiny_corpora_train(tiny_encoder, count, pool):
    trained = train(
        [*built_in()[:count], *pool, Document(text="")], tiny_encoder, schema=Schema.of(SEEN_TYPES)
    )
    assert all(values.isfinite().all() for values in trained.pipeline.triggers.network.parameters())
    assert len(list(trained.pipeline.analyse(["Gunmen attacked.", ""]))) == 2


def test_the_validation_model_never_learns_a_held_out_label(tiny_encoder):
    documents = built_in()[:80]
    blanked = [Document(text=d.text, events=[]) if is_held_out(d) else d for d in documents]
    models = [
        train(own, tiny_encoder, schema=Schema.of(SEEN_TYPES)).validation.triggers
        for own in (documents, blanked)
    ]
    assert blanked != documents
    assert torch.equal(models[0].network.seen_codes, models[1].network.seen_codes)


def test_the_papers_model_finds_clusters_in_a_pool(encoder, tmp_path):
    paper = Paper(code_width=64, hidden_width=32, latent_width=16)
    settings = replace(Settings.published(), paper=paper, unseen_codes=100)
    trained = train(built_in(), encoder, schema=Schema.of(SEEN_TYPES), settings=settings)
    save_pipeline(trained.pipeline, tmp_path)
    pipeline = load_pipeline(tmp_path, lambda *_: encoder)
    listing = discover(pipeline, [Document(text=d.text) for d in POOL])
    assert {"flood", "injure", "rescue"} <= {
        next(iter(cluster.triggers)) for cluster, _ in listing[:20]
    }
    assert f1_on_pool(pipeline, SEEN_TYPES) > 50


def test_marked_spans_all_get_one_of_the_clusters_asked_for(demo_pipeline):
    hidden = [
        Document(
            text=d.text,
            events=[
                e.model_copy(update={"type": NEW_TYPE})
                for e in d.events
                if e.type not in SEEN_TYPES
            ],
        )
        for d in POOL
    ]
    listing = assign_marked(demo_pipeline, hidden, 8)
    assert len({cluster.id for cluster, _ in listing}) == 8
    assert sum(len(mentions) for _, mentions in listing) == sum(len(d.events) for d in hidden)


def test_a_saved_model_predicts_the_same(demo_pipeline, encoder, tmp_path):
    save_pipeline(demo_pipeline, tmp_path / "model")
    texts = [document.text for document in POOL[:50]]
    loaded = load_pipeline(tmp_path / "model", lambda *_: encoder)
    assert list(loaded.analyse(texts)) == list(demo_pipeline.analyse(texts))


def test_a_type_keeps_its_spelling_in_a_model_folder(tiny_encoder, tmp_path):
    names = ["Air  strike", "Attack ", "A\xa0b"]
    save_pipeline(train(built_in()[:3], tiny_encoder, schema=Schema.of(names)).pipeline, tmp_path)
    assert load_pipeline(tmp_path, lambda *_: tiny_encoder).types == names


def test_saving_never_overwrites_other_files(demo_pipeline, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(EventscoutError, match="choose a new folder"):
        save_pipeline(demo_pipeline, tmp_path)
