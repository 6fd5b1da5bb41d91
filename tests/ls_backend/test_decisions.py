"""What people decided is what is taught, shown and exported: whole stories, on the demo's texts."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import product

import pytest

from eventscout.data.corpus import NEW_TYPE, Document
from ls_backend.demo.corpus import built_in
from ls_backend.domain.imports import task_for
from ls_backend.domain.label_config.edits import with_label, with_role_label, without_label
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.services.export import export_corpus
from ls_backend.services.listing import proposed_clusters
from ls_backend.services.snapshot import look
from ls_backend.services.status import status_of
from ls_backend.settings import Settings
from tests.support.marked import with_roles
from tests.support.offline import Offline, changed, form_in, types_by_words, words_of
from tests.support.stack import labels_in
from tests.support.stand_in import StandIn


def promote(news, trigger="resign", name="Quit"):
    said = news.decide_on(trigger, do="promote", name=name)
    news.run()
    return said


def offers(news, words, count=1):
    """Open tasks in which these words are a `New type` span, each with its pre-labels."""
    found = ((task, news.pre_labels(task)) for task in news.open_tasks(f" {words} "))
    found = [own for own in found if labels_in(own[1]).get(words) == NEW_TYPE]
    assert len(found) >= count
    return found[:count]


def taught(news, task):
    documents = look(news.project, news.studio, news.models).documents
    return next(document for document in documents if document.id == task)


def history(news):
    return [own.describe() for own in news.project.state.decisions if own.stands and own.is_listed]


def test_a_span_that_was_added_to_an_older_task_and_then_deleted_is_gone_everywhere(news):
    promote(news)
    form = form_in(news.get("older?type=Quit"))
    news.confirm("older?type=Quit", form)
    news.run()
    task, start, end = map(int, form["line"][0].split(":"))
    annotation, words = news.studio.rows[task]["annotations"][0], taught(news, task).text[start:end]
    assert labels_in(annotation["result"])[words] == "Quit"

    news.studio.save(annotation["id"], changed(annotation["result"], words))
    assert words not in types_by_words(news.exported()[task])
    news.run()
    assert words not in labels_in(annotation["result"]) | types_by_words(taught(news, task))
    assert form["line"][0] not in news.get("older?type=Quit").text


@pytest.mark.parametrize("second", ["Travel", None])
def test_a_promoted_label_that_another_annotator_changes_or_deletes_is_disputed(news, second):
    ((task, result),) = offers(news, "resigned")
    promote(news)
    news.submit(task, changed(result, "resigned", "Quit"), who=2)
    news.submit(task, changed(result, "resigned", second), who=1)
    document = news.exported()[task]
    (span,) = document.disputed
    assert document.text[span.start : span.end] == "resigned"
    assert not any(map(span.overlaps, (*document.events, *document.rejected)))


@pytest.mark.parametrize(("choice", "name"), [("approve", "Leave"), ("decline", "Quit")])
def test_two_names_for_one_span_make_one_label_and_the_lead_says_which(news, choice, name):
    ((task, result),) = offers(news, "resigned")
    both = [
        news.submit(task, changed(result, "resigned", name=own), who)
        for who, own in enumerate(("Quit", "Leave"))
    ]
    asked = news.sync().last
    assert ({"Quit", "Leave"} & set(news.labels), len(news.exported()[task].disputed)) == (
        {"Quit"},
        1,
    )
    assert "Which should the type be called?" in words_of(news.get())

    news.post(f"history/{asked}/decide", do=choice, confirmed="Approve")
    news.sync()
    assert {"Quit", "Leave"} & set(news.labels) == {name}
    assert [labels_in(news.result(own))["resigned"] for own in both] == [name, name]


def test_a_merge_by_votes_lapses_when_its_spans_are_disputed(news):
    shown, cluster = offers(news, "protested", 3), news.cluster_of("protest")
    for task, result in shown:
        news.submit(task, changed(result, "protested", "Attack"))
    assert cluster in news.sync().taken
    for task, result in shown:
        news.submit(task, changed(result, "protested"), who=2)
    assert cluster not in news.sync().taken


@pytest.mark.parametrize("with_annotations", [False, True])
def test_a_label_renamed_by_hand_is_the_same_type(news, with_annotations):
    promote(news, "injure", "Injry")
    tasks = news.open_tasks(" injured ")[:10] + news.open_tasks(" attacked ")[:10]

    def standing():
        shown = Counter(
            label for task in tasks for label in labels_in(news.pre_labels(task)).values()
        )
        documents = news.exported().values()
        exported = Counter(event.type for d in documents for event in d.events)
        complete = Counter(name for d in documents for name in d.complete_for or ())
        return repr([sorted(own.items()) for own in (shown, exported, complete)])

    before = standing()
    assert "Injry" in before
    news.studio.config = news.studio.config.replace('"Injry"', '"Injury"').replace(
        '"Attack"', '"Assault"'
    )
    for own in news.studio.annotations.values() if with_annotations else ():
        own["result"] = json.loads(json.dumps(own["result"]).replace('["Attack"]', '["Assault"]'))
    expected = before.replace("Injry", "Injury").replace("Attack", "Assault")
    assert standing() == expected
    news.sync()
    assert standing() == expected
    assert "Attack" not in str(news.studio.annotations)
    assert news.run() == "Round 3 is published."
    assert labels_in(news.pre_labels(tasks[0]))["injured"] == "Injury"


@pytest.mark.parametrize("answer", ["Assault", ""])
def test_an_unclear_rename_is_asked_about_and_nothing_is_lost_meanwhile(news, answer):
    def mentions():
        return Counter(event.type for d in news.exported().values() for event in d.events)

    attacks = mentions()["Attack"]
    news.studio.config = with_label(
        with_label(without_label(news.studio.config, "Attack"), "Assault"), "Flood"
    )
    news.studio.config = news.studio.config.replace(
        '"Assault" background', '"Assault" selectedColor'
    )
    news.studio.config = news.studio.config.replace('"Flood" background', '"Flood" selectedColor')
    news.run()
    assert status_of(news.store, 1, {})["questions"] == {"Attack": ["Assault", "Flood"]}
    assert mentions()["Attack"] == attacks
    assert "Was it renamed?" in words_of(news.get())

    news.confirm("renamed", old="Attack", new=answer)
    news.sync()
    assert status_of(news.store, 1, {})["questions"] == {}
    assert mentions()[answer or "Attack"] == attacks
    assert news.exported()[1].is_complete_for("Assault") == bool(answer)


def test_a_name_that_its_annotator_corrects_renames_the_type(news):
    ((task, result),) = offers(news, "resigned")
    annotation = news.submit(task, changed(result, "resigned", name="Resignaton"))
    news.run()
    news.studio.save(annotation, changed(news.result(annotation), "resigned", name="Resignation"))
    news.run()
    assert [label for label in news.labels if label.startswith("Resign")] == ["Resignation"]
    assert labels_in(news.result(annotation))["resigned"] == "Resignation"
    assert labels_in(news.pre_labels(news.open_tasks(" resigned ")[0]))["resigned"] == "Resignation"


def test_a_late_span_of_an_undone_type_becomes_new_type_again(news):
    promote(news)
    task = news.open_tasks(" resigned ")[0]
    result = news.pre_labels(task)
    news.undo("promoted as")
    news.sync()
    annotation = news.submit(task, result)
    news.sync()
    assert (labels_in(news.result(annotation))["resigned"], "Quit" in news.labels) == (
        NEW_TYPE,
        False,
    )


def test_an_editor_from_before_a_promotion_follows_it_but_a_persons_own_reversal_stands(news):
    stale, reversal = (news.submit(*own) for own in offers(news, "resigned", 2))
    before = news.result(stale)
    news.sync()
    promote(news)
    news.studio.save(stale, before)
    news.studio.save(reversal, changed(news.result(reversal), "resigned", NEW_TYPE))
    news.sync()
    assert [labels_in(news.result(own))["resigned"] for own in (stale, reversal)] == [
        "Quit",
        NEW_TYPE,
    ]
    assert "Cluster" not in str([item for item in news.result(stale) if "Quit" in str(item)])


def test_a_label_that_annotators_have_accepted_stays_after_an_undo(news):
    promote(news)
    task = news.open_tasks(" resigned ")[0]
    annotation = news.submit(task, news.pre_labels(task))
    news.sync()
    assert "leaves the labelling config" not in news.undo("promoted as")
    assert "Quit" in news.sync().types
    assert labels_in(news.result(annotation))["resigned"] == news.labels[-1] == "Quit"


def test_a_save_between_our_read_and_our_write_survives(news, monkeypatch):
    annotation = news.submit(*offers(news, "resigned")[0])
    value = {"start": 0, "end": 3, "text": "mine", "labels": ["Travel"]}
    theirs = [
        *news.result(annotation),
        {"id": "a", "type": "labels", "from_name": "trigger", "value": value},
    ]
    call, saves = news.studio.call, [theirs]

    def crossed(method, path, body=None, **query):
        if (method, path) == ("PATCH", f"annotations/{annotation}/") and saves:
            hook = {
                "action": "ANNOTATION_UPDATED",
                "project": {"id": 1},
                "annotation": news.studio.save(annotation, saves.pop()),
            }
            news.app.test_client().post("/webhook", json=hook, auth=("eventscout", "secret"))
        return call(method, path, body, **query)

    monkeypatch.setattr(news.studio, "call", crossed)
    news.decide_on("resign", do="promote", name="Quit")
    news.sync()
    assert "mine" in labels_in(news.result(annotation))
    news.sync()
    assert (
        labels_in(news.result(annotation)).items() >= {"mine": "Travel", "resigned": "Quit"}.items()
    )


def test_unticked_lines_of_a_search_count_against_the_type(news):
    storms = [
        news.studio.add_task(f"{who} stormed the {what}.")
        for who, what in product(("Troops", "Rebels", "Police"), ("embassy", "palace"))
    ]
    news.run()
    form = form_in(news.get("search?q=storm"))
    keys = form["listed"][0].split()
    ticked = [key for key in keys if int(key.partition(":")[0]) in storms]
    unticked = set(keys) - set(ticked) - set(" ".join(form.get("folded", ())).split())
    said = news.confirm("search?q=storm", form, line=ticked, name="Raid")
    assert f"{len(ticked)} mentions will teach “Raid”" in said
    news.run()
    assert unticked
    for key in unticked:
        assert "Raid" not in labels_in(news.pre_labels(int(key.partition(":")[0]))).values()


def test_decisions_wait_behind_a_rollback_and_its_undo_publishes_them(news):
    news.run(forced=True)
    news.confirm("training/1/roll-back")
    sizes = {own.id: own.size for own in proposed_clusters(news.project)}
    source, target = news.cluster_of("evacuate"), news.cluster_of("rescue")
    assert "wait for this until you press Retrain" in news.decide_on(
        "evacuate", do="merge", into=f"cluster:{target}"
    )
    assert "held" in news.run()
    assert "waits for Retrain" in words_of(news.get("history"))
    for page in ("", "search", "history", "export", "second-look", f"clusters/{target}"):
        assert "Round 1 is held" in words_of(news.get(page))
    listed = {own.id: own.size for own in proposed_clusters(news.project)}
    assert (source in listed, listed[target]) == (False, sizes[source] + sizes[target])

    news.undo("rolled back")
    assert (news.run(), news.project.serving) == ("Round 4 is published.", 4)


def test_a_preview_counts_what_will_be_taught_and_shown(news):
    form = form_in(news.get("search?q=resign"))
    said = news.confirm("search?q=resign", form, line=form["listed"][0].split(), name="Travel")
    verdicts = [e for d in news.exported().values() for e in d.events if e.source == "verdict"]
    assert f"{len(verdicts)} mentions will teach" in said
    assert len(verdicts) < len(form["listed"][0].split())

    promote(news, "sue", "Lawsuit")
    promised = re.search(r"Only the (\d+) mentions", news.confirm("training/1/roll-back"))[1]
    shown = [
        i
        for task in news.studio.rows
        for i in news.pre_labels(task)
        if i["value"]["labels"] == ["Lawsuit"]
    ]
    assert len(shown) == int(promised)


def test_a_leads_relabelling_is_no_change_by_an_annotator(news):
    shown = offers(news, "resigned", 6)
    for own in shown:
        news.submit(*own)
    news.run()
    form = form_in(news.get("search?q=resign"))
    ticked = [
        key for key in form["listed"][0].split() if int(key.partition(":")[0]) in dict(shown[:3])
    ]
    assert "3 New type spans" in news.confirm("search?q=resign", form, line=ticked, name="Quit")
    news.run()
    assert list(news.project.review.fact("outcomes", {})["1"]) == ["accepted"]


def test_three_deletions_stop_a_cluster_whose_spans_were_left_alone_before(news):
    shown = offers(news, "resigned", 7)
    for task, result in shown[:3]:
        news.submit(task, result)
    for task, result in shown[3:6]:
        news.submit(task, changed(result, "resigned"))
    news.run()
    assert "resigned" not in labels_in(news.pre_labels(shown[6][0]))


def test_a_type_with_no_mention_yet_keeps_its_pre_labels(news, tmp_path):
    fresh = Offline(
        Settings(model_dir=tmp_path / "fresh"), StandIn([Document(text=d.text) for d in built_in()])
    )
    fresh.models.encoder = news.models.encoder
    fresh.studio.config = news.studio.config
    elections = fresh.open_tasks(" elected ")

    def shown():
        fresh.run()
        return sum("Election" in labels_in(fresh.pre_labels(task)).values() for task in elections)

    before = shown()
    ((task, result),) = offers(fresh, "resigned")
    fresh.submit(task, changed(result, "resigned", name="Quit"))
    fresh.submit(task, [], who=2)
    for task in fresh.open_tasks(" attacked ")[:2] + fresh.open_tasks(" killed ")[:2]:
        fresh.submit(task, fresh.pre_labels(task))
    assert shown() >= 0.9 * before > 5


@pytest.mark.parametrize("by_lead", [True, False])
def test_a_name_on_a_span_whose_cluster_has_merged_away_promotes_its_successor(news, by_lead):
    ((task, result),) = offers(news, "evacuated")
    successor = news.cluster_of("rescue" if by_lead else "evacuate")
    if by_lead:
        news.decide_on("evacuate", do="merge", into=f"cluster:{successor}")
        news.run()
    else:
        result = [item | {"meta": item["meta"] | {"cluster": 999}} for item in result]
    news.submit(task, changed(result, "evacuated", name="Relief"))
    promotion = news.sync().taken[successor]
    assert (promotion.name, len(promotion.verdicts) > 5) == ("Relief", True)


def test_votes_merge_a_cluster_that_was_once_split(news):
    cluster = news.cluster_of("protest")
    form = form_in(news.get(f"clusters/{cluster}"))
    news.confirm(f"clusters/{cluster}", form, do="split", line=form["line"][:-1])
    news.run()
    shown = [own for own in offers(news, "protested", 4) if f"'cluster': {cluster}," in str(own[1])]
    for task, result in shown:
        news.submit(task, changed(result, "protested", "Attack"))
    assert news.sync().taken[cluster].name == "Attack"


def test_a_double_click_decides_once_and_succeeds_twice(news):
    path = f"clusters/{news.cluster_of('resign')}"
    form = form_in(news.post(path, form_in(news.get(path)), do="promote", name="Quit"))
    assert [news.post(path, form, confirmed="Promote").status_code for _ in "ab"] == [303, 303]
    assert (len(history(news)), words_of(news.get()).count("Label Studio follows")) == (1, 1)


def test_a_roles_name_is_refused_and_the_annotator_is_told(news):
    news.studio.config = with_role_label(news.studio.config, "Agent")
    (task, result), (other, _) = offers(news, "resigned", 2)
    news.submit(task, changed(result, "resigned", name="agent"))
    news.sync()
    assert "agent" not in news.labels
    assert "“agent” was refused. “agent” is a role" in str(news.pre_labels(other))
    assert "not the name of a role" in news.studio.config
    path = f"clusters/{news.cluster_of('resign')}"
    assert news.post(path, form_in(news.get(path)), do="promote", name="Agent").status_code == 422


def test_a_role_with_no_trigger_is_listed_and_counted(news):
    news.studio.config = with_role_label(news.studio.config, "Agent")
    document = with_roles("[Rebels|Agent] [attacked|Attack] and [shelled|Attack] it.")
    task, config = news.studio.add_task(document.text), parse_config(news.studio.config)
    (annotation,) = task_for(document, config, ["Attack"])["annotations"]
    news.submit(task, [item for item in annotation["result"] if item["type"] != "relation"])
    news.run()
    assert export_corpus(news.project, news.studio).remarks == [
        "Left out 1 unlinked role: see the workbench."
    ]
    assert "Rebels" in words_of(news.get("second-look?kind=unlinked"))


def test_a_former_name_can_go_to_another_type(news):
    def mentions():
        return Counter(event.type for d in news.exported().values() for event in d.events)

    before = mentions()
    for old, new in (("Attack", "Assault"), ("Death", "Attack")):
        news.studio.config = news.studio.config.replace(f'"{old}"', f'"{new}"')
        news.sync()
    assert (mentions()["Assault"], mentions()["Attack"]) == (before["Attack"], before["Death"])
    assert str(news.studio.annotations).count("['Assault']") == before["Attack"]


def test_votes_on_spans_that_were_split_off_merge_their_new_cluster_once(news):
    shown, cluster = offers(news, "protested", 3), news.cluster_of("protest")
    form = form_in(news.get(f"clusters/{cluster}"))
    staying = [key for key in form["line"] if int(key.partition(":")[0]) not in dict(shown)]
    news.confirm(f"clusters/{cluster}", form, do="split", line=staying)
    news.run()
    for task, result in shown:
        news.submit(task, changed(result, "protested", "Attack"))
    (taken,) = news.sync().taken
    assert taken != cluster
    assert news.sync().last == news.sync().last


def test_a_type_that_others_use_is_not_renamed_by_one_annotator_and_survives_an_undo(news):
    (task, result), (other, theirs) = offers(news, "resigned", 2)
    annotation = news.submit(task, changed(result, "resigned", name="Qit"))
    news.sync()
    by_hand = news.submit(other, changed(theirs, "resigned", "Qit"), who=2)
    news.studio.save(annotation, changed(news.result(annotation), "resigned", name="Retire"))
    assert (news.sync().decisions[-1].status, news.labels[-1]) == ("pending", "Qit")
    news.studio.config = news.studio.config.replace('"Qit"', '"Quit"')
    news.sync()
    news.undo("promoted as")
    news.sync()
    assert labels_in(news.result(by_hand))["resigned"] == news.labels[-1] == "Quit"


def test_a_label_that_has_left_the_config_is_given_to_no_more_spans(news):
    early, late = offers(news, "resigned", 2)
    early = news.submit(*early)
    news.sync()
    promote(news)
    news.studio.config = without_label(news.studio.config, "Quit")
    late = news.submit(*late)
    news.sync()
    assert [labels_in(news.result(own))["resigned"] for own in (early, late)] == ["Quit", NEW_TYPE]


def test_reading_writes_nothing(news):
    ((task, result),) = offers(news, "resigned")
    news.submit(task, changed(result, "resigned", name="Quit"))

    def everything():
        with closing(sqlite3.connect(news.settings.model_dir / "eventscout.sqlite")) as connection:
            return list(connection.iterdump()), repr((news.studio.about, news.studio.rows))

    assert news.get().status_code == 200
    before = everything()
    assert types_by_words(news.exported()[task])["resigned"] == "Quit"
    assert taught(news, task).is_annotated
    assert {news.get(page).status_code for page in ("", "history", "training", "export")} == {200}
    assert everything() == before
