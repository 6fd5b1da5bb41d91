"""Agreement, rulings on disputes, and the figures that say when to stop."""

import json
import random
import re

import pytest
from typer.testing import CliRunner

from eventscout.data.corpus import Document
from eventscout.data.metrics import Counts, intervals
from eventscout.roles.training import labelled_with_roles
from ls_backend.cli.main import app
from ls_backend.demo.corpus import SEEN_TYPES, fully_labelled, parse_marked
from ls_backend.domain.imports import task_for
from ls_backend.domain.label_config.edits import with_roles as with_role_labels
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.services.export import export_corpus
from ls_backend.services.quality import agreement_now, doubts_of, mentions_left
from ls_backend.settings import Settings
from tests.support.marked import roles_in, with_roles
from tests.support.offline import Offline, form_in, types_by_words, words_of
from tests.support.stand_in import StandIn

PAIRS = [
    ("Men [shot|Attack] and [killed|Death] him.", "Men [shot|Attack] and [killed|Attack] him."),
    ("They [opened fire|Attack] again.", "They opened [fire|Attack] again."),
    ("We [shot|Attack] a film.", "We shot a film."),
    ("Crews [shot|Attack] the scene.", "Crews shot the scene."),
]


def annotate(backend, *documents):
    task, config = backend.studio.add_task(documents[0].text), parse_config(backend.studio.config)
    for who, document in enumerate(documents, 1):
        backend.studio.submit(task, task_for(document, config, [])["annotations"][0]["result"], who)
    return task


@pytest.fixture
def twice(backend):
    for pair in PAIRS:
        annotate(backend, *map(parse_marked, pair))
    backend.run()
    return backend


def test_agreement_worked_out_by_hand_on_a_project_and_on_its_export(twice, tmp_path):
    figures = agreement_now(twice.project, twice.studio)
    # One has 5 spans and the other 3. One is the same, and one more overlaps with the same type.
    assert (figures["exact_f1"], figures["overlap_f1"]) == (25, 50)
    assert figures["disagreements"] == {"boundaries": 1, "type": 1, "event": 2}
    # Of 21 tokens they agree on 17. One gives 5 Attack and 1 Death, the other 3 Attack.
    chance = (5 * 3 + 15 * 18) / 21**2
    assert figures["kappa"] == pytest.approx((17 / 21 - chance) / (1 - chance))
    assert figures["types"]["Death"]["disagreements"] == {"boundaries": 0, "type": 1, "event": 0}
    assert [own["annotators"] for own in figures["pairs"]] == [("Ann", "Bo")]
    assert "Ann and Bo" in words_of(twice.get("agreement"))

    (tmp_path / "export.json").write_text(json.dumps(list(twice.studio.rows.values())))
    command = ["agreement", str(tmp_path / "export.json")]
    from_file = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [from_file[key] for key in ("exact_f1", "overlap_f1", "kappa", "types")] == [
        25,
        50,
        figures["kappa"],
        figures["types"],
    ]
    assert re.search(r"All +7 +25.0 +50.0", CliRunner().invoke(app, command).stdout)


def rule(backend, **fields):
    assert (
        backend.post(
            "disputes", form_in(backend.get("disputes"), 'id="dispute"'), **fields
        ).status_code
        == 303
    )


def test_rulings_decide_the_export_change_no_annotation_and_can_be_undone(twice):
    annotations, before = repr(twice.studio.annotations), twice.exported()
    assert export_corpus(twice.project, twice.studio).remarks == [
        "Left out 4 disputes: see the workbench."
    ]
    assert "Attack : killed Bo b Death : killed Ann" in words_of(twice.get("disputes"))
    rule(twice, do="1")
    rule(twice, do="edit", name="Death", words="fire again")
    assert "Also for 1 like dispute" in words_of(twice.get("disputes"))
    rule(twice, do="reject", like="on")
    assert "No dispute is open" in words_of(twice.get("disputes"))

    twice.run()
    exported = twice.exported()
    assert [types_by_words(own) for own in exported.values()] == [
        {"shot": "Attack", "killed": "Death"},
        {"fire again": "Death"},
        {},
        {},
    ]
    assert not any(own.disputed for own in exported.values())
    assert ([len(exported[n].rejected) for n in (3, 4)], repr(twice.studio.annotations)) == (
        [1, 1],
        annotations,
    )
    for _ in range(3):
        twice.undo("A dispute")
    assert twice.exported() == before


def test_annotators_who_come_to_agree_overrule_a_ruling(twice):
    rule(twice, do="1")
    twice.studio.save(1, twice.result(2))
    assert types_by_words(twice.exported()[1])["killed"] == "Attack"


def test_a_disputed_role_teaches_nothing_until_it_is_ruled_on(backend):
    backend.studio.config = with_role_labels(backend.studio.config)
    for who in ("Rebels", "Armed men"):
        lines = (f"[{who}|{role}] [attacked|Attack] [it|Patient]." for role in ("Agent", "Place"))
        task = annotate(backend, *map(with_roles, lines))
    backend.run()
    document = backend.exported()[task]
    assert (roles_in(document.text, document.events[0]), [*labelled_with_roles([document])]) == (
        {"Patient": "it"},
        [],
    )
    rule(backend, do="0", like="on")
    (event,) = backend.exported()[task].events
    assert (roles_in(document.text, event), event.disputed) == (
        {"Agent": "Armed men", "Patient": "it"},
        (),
    )


def test_second_look_finds_planted_labels_and_progress_has_its_figures(news, tmp_path):
    chance, truth = (
        random.Random(0),
        [d for d in fully_labelled() if {e.type for e in d.events} <= {*SEEN_TYPES}],
    )
    documents = truth[:100]
    planted = chance.sample([n for n, own in enumerate(documents) if own.events], 10)
    for number in planted:
        first, *rest = documents[number].events
        wrong = first.model_copy(
            update={"type": chance.choice([t for t in SEEN_TYPES if t != first.type])}
        )
        documents[number] = documents[number].model_copy(update={"events": [wrong, *rest]})
    backend = Offline(
        Settings(model_dir=tmp_path / "planted"),
        StandIn([*documents, *(Document(text=d.text) for d in truth[100:])]),
    )
    backend.models.encoder = news.models.encoder
    backend.run()
    listed = doubts_of(backend.project, "doubted")
    found = sum(own.task - 1 in planted for own in listed)
    assert found >= 8 and 2 * found >= len(listed)
    backend.post("second-look?kind=doubted", line=listed[0].mention.key)
    assert doubts_of(backend.project, "doubted") == listed[1:]

    figures = backend.project.assessment.fact("figures", None)
    f1, low, high = figures["exact"]["scores"][2]
    assert 50 < low < f1 < high < 100 and figures["overlap"]["scores"][2][0] >= f1
    assert figures["exact"]["gold"] == sum(len(own.events) for own in documents)
    left = sum(len(own.events) for own in truth[100:])
    assert sum(mentions_left(backend.project).values()) == pytest.approx(left, rel=0.3)
    assert f"Trigger F1 is {f1:.0f}" in words_of(backend.get("progress"))


def test_a_figure_with_little_behind_it_says_so(backend):
    backend.studio = StandIn([d for d in fully_labelled() if d.events][:9])
    backend.run()
    assert "No figures yet" in words_of(backend.get("progress"))
    annotate(
        backend, fully_labelled()[0].model_copy(update={"text": fully_labelled()[0].text + "!"})
    )
    backend.run()
    assert "Too early to say" in words_of(backend.get("progress"))
    assert intervals([Counts(3, 3, 3)])[2][0] < 80
