"""Which clusters are proposed, in what order and under what name. The texts are model-written."""

from collections import Counter
from itertools import product

import pytest

from eventscout.data.corpus import Document
from eventscout.data.schema import Schema
from eventscout.induction.naming import name_for
from eventscout.training.round import train
from ls_backend.demo.corpus import fully_labelled, parse_marked

WHO = ("The hackers", "Criminals", "The gang", "An intruder", "The attackers", "Thieves")
WHAT = ("the files", "customer records", "the database", "the passwords", "the backups")


def lines(*patterns):
    return [pattern.format(*own) for pattern in patterns for own in product(WHO, WHAT)]


POOL = lines(
    "{} said that {} were safe.",
    "{} said on Monday that they made use of {}.",
    "{} encrypted {} overnight.",
    "{} exfiltrated {} to a server abroad.",
    "{} deleted {} to cover their tracks.",
    "{} erased {} before they left.",
)


def clusters(encoder, labelled, pool=POOL, **options):
    documents = [*map(parse_marked, labelled), *(Document(text=text) for text in pool)]
    documents += (Document(text=document.text) for document in fully_labelled()[:150])
    types = sorted({event.type for document in documents for event in document.events or ()})
    return train(documents, encoder, schema=Schema.of(types), **options).pipeline.clusters


def place_of(found, trigger):
    return max(range(len(found)), key=lambda place: found[place].triggers.get(trigger, 0))


@pytest.fixture(scope="module")
def about_ransom(encoder):
    return clusters(encoder, lines("{} [hijacked|Hijack] {} last week.")[:12])


def test_reporting_and_light_verbs_sink_below_jargon(about_ransom):
    jargon = [place_of(about_ransom, word) for word in ("encrypt", "delete")]
    assert max(jargon) < min(place_of(about_ransom, word) for word in ("say", "make"))


def test_a_word_that_no_lexicon_has_is_proposed(about_ransom):
    assert any(word.startswith("exfiltrat") for c in about_ransom[:10] for word in c.triggers)


def test_different_triggers_of_one_type_are_joined(about_ransom):
    assert place_of(about_ransom, "delete") == place_of(about_ransom, "erase")


SENSES = {
    "fired": (
        ("The board", "The company", "The owner", "The club", "The bank"),
        ("its chief executive", "the manager after a scandal", "two senior employees",
         "the coach on Monday", "a worker for misconduct"),
        ("Troops", "The army", "Rebels", "Soldiers", "The gunboat"),
        ("rockets at the base", "shots into the crowd", "a missile across the border",
         "shells at the village", "two bullets at the convoy"),
    ),
    "launched": (
        ("The startup", "The retailer", "The brand", "The publisher", "The studio"),
        ("a new phone", "its online shop", "a perfume for men", "a weekly magazine",
         "a subscription service"),
        ("The navy", "The militia", "Guerrillas", "The air force", "Insurgents"),
        ("an offensive in the north", "a raid on the barracks", "air strikes on the port",
         "an assault at dawn", "an invasion of the island"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("verb", SENSES)
def test_two_senses_of_one_word_are_parted(encoder, verb):
    senses = [
        [f"{who} {verb} {what}." for who, what in product(*parts)]
        for parts in (SENSES[verb][:2], SENSES[verb][2:])
    ]
    labelled = lines("{} [hijacked|Hijack] {} last week.")[:12]
    quoted = [
        {q.before + q.trigger + q.after for q in cluster.examples}
        for cluster in clusters(encoder, labelled, [*senses[0], *senses[1]])
    ]
    found = [[bool(own & set(sense)) for sense in senses] for own in quoted]
    assert [True, True] not in found
    assert [True, False] in found and [False, True] in found


def test_a_promotion_raises_the_clusters_that_are_like_it(encoder, about_ransom):
    promoted = lines("{} [hijacked|Hijack] {} last week.")[:12]
    promoted += (f"A judge [sentenced|Sentence] {who} to prison." for who in ("her", "him", "us"))
    found = clusters(encoder, promoted)
    like, unlike = (
        found[place_of(found, word)].score / about_ransom[place_of(about_ransom, word)].score
        for word in ("sue", "encrypt")
    )
    assert like > 1.1 * unlike


def test_reporting_verbs_rise_for_a_schema_about_speech(encoder, about_ransom):
    found = clusters(encoder, lines("{} [wrote|Writing] a note about {}.")[:12])
    say, encrypt = (
        [own[place_of(own, word)].score for own in (about_ransom, found)]
        for word in ("say", "encrypt")
    )
    assert say[1] / encrypt[1] > 1.3 * say[0] / encrypt[0]


def test_a_dismissal_sinks_the_clusters_that_are_like_it(encoder, about_ransom):
    gone = about_ransom[place_of(about_ransom, "delete")].id
    labelled = lines("{} [hijacked|Hijack] {} last week.")[:12]
    found = clusters(encoder, labelled, known_clusters=about_ransom, dismissed=[gone])
    like, unlike = (
        found[place_of(found, word)].score / about_ransom[place_of(about_ransom, word)].score
        for word in ("encrypt", "elect")
    )
    assert like < 0.9 * unlike


def test_more_of_a_seen_type_is_no_proposal(encoder):
    found = clusters(encoder, lines("{} [wiped|Deletion] {} to hide.")[:6])
    more = found[place_of(found, "erase")]
    assert (more.more_of, more.shown) == ("Deletion", False)
    assert place_of(found, "erase") > place_of(found, "resign")


@pytest.mark.parametrize(
    ("triggers", "name"),
    [
        ({"inhibit": 9, "inhibition": 4, "impair": 2}, "Inhibition"),
        ({"the attack": 9, "attack": 4}, "Attack"),
        ({"revolution": 5, "uprising": 5, "coup": 4}, "Change of leadership"),
        ({"袭击": 3}, "袭击"),
    ],
)
def test_a_name_says_what_the_triggers_share(triggers, name):
    assert name_for(Counter(triggers)) == name
