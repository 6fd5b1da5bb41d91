"""`New type` spans cost edits, so annotators get few."""

from collections import Counter

import pytest

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.schema import Schema
from eventscout.induction.budget import budget
from eventscout.settings import Settings
from eventscout.training.round import train
from ls_backend.demo.corpus import SEEN_TYPES, built_in

POOL = [document.text for document in built_in()[80:]]


def new_type_spans(pipeline, texts, **options):
    return [[e for e in own if e.type == NEW_TYPE] for own in pipeline.predict(texts, **options)]


@pytest.mark.parametrize(
    ("kept", "deleted", "spans"), [(0, 0, 10), (4, 0, 20), (0, 36, 1), (99, 0, 40)]
)
def test_people_who_keep_them_get_more_and_people_who_delete_them_fewer(kept, deleted, spans):
    settings = Settings(new_type_share=0.1)
    assert budget(100, 1000, kept=kept, deleted=deleted, settings=settings) == pytest.approx(spans)


def test_annotators_get_a_few_of_the_mentions_that_extraction_gives(demo_pipeline):
    shown, found = (
        sum(map(len, new_type_spans(demo_pipeline, POOL, for_annotators=own)))
        for own in (True, False)
    )
    assert 0 < shown < found / 3


def test_a_task_has_one_span_of_a_cluster(demo_pipeline):
    shown = new_type_spans(demo_pipeline, POOL, for_annotators=True)
    text = "\n".join(text for text, own in zip(POOL, shown, strict=True) if own)
    (spans,) = new_type_spans(demo_pipeline, [text], for_annotators=True)
    assert set(Counter(event.cluster for event in spans).values()) == {1}


def test_a_mention_that_nobody_was_shown_still_counts_for_its_cluster(demo_pipeline, encoder):
    submitted = [
        Document(text=d.text, events=[]) if d.events is None and " sued " in d.text else d
        for d in built_in()
    ]
    later = train(submitted, encoder, schema=Schema.of(SEEN_TYPES)).pipeline
    before, after = (
        max(cluster.triggers.get("sue", 0) for cluster in own.clusters)
        for own in (demo_pipeline, later)
    )
    assert after >= 0.9 * before > 10
