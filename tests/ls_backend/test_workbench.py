"""The workbench's pages and decisions, on a made-up round and with no Label Studio."""

import re

import pytest

from eventscout.data.corpus import Event, Mention
from eventscout.data.schema import EventType
from ls_backend.domain.decisions import Promote, Verdict
from ls_backend.domain.findings import Finding
from ls_backend.domain.label_config.parsing import parse_config
from ls_backend.domain.label_config.schema import with_description
from ls_backend.domain.prelabels import revised
from ls_backend.domain.results import span_result
from ls_backend.domain.state import ProjectState
from ls_backend.services.quality import review_annotations
from ls_backend.services.snapshot import Snapshot
from ls_backend.services.sync import sync
from ls_backend.store.index import Contents
from ls_backend.store.secrets import workbench_password
from ls_backend.workers.run import in_plain_words
from tests.support.offline import form_in

HOSTILE = "<script>alert(1)</script>"
TEXT = f"They fled {HOSTILE}"
PAGES = "/workbench/1/"


def publish(backend, number, tasks, **fields):
    cluster = {
        "id": 7,
        "name": HOSTILE,
        "size": 9,
        "triggers": {HOSTILE: 9},
        "examples": [],
        "score": 1,
        "codes": {},
        **fields,
    }
    mentions = [Mention(task, 5, 9, "fled", "flee", "New type", 7, 0.9, 1 / task) for task in tasks]
    findings = [
        Finding(kind, 1, 5, 9, "fled", HOSTILE, HOSTILE, 0.9)
        for kind in ("doubted", "disputed", "missing")
    ]
    index = backend.project.index(number)
    index.folder.mkdir(parents=True)
    index.write(Contents(mentions, findings, {"clusters": [cluster]}))
    backend.project.update(published=number, title=HOSTILE)


def decided(backend):
    return [own for own in backend.project.state.decisions if own.is_listed]


@pytest.fixture
def client(backend):
    for _ in range(100):
        backend.studio.add_task(TEXT)
    attack = EventType(name="Attack", definition=HOSTILE, examples=[f"[a] {HOSTILE}"])
    backend.studio.config = with_description(backend.studio.config, attack)
    config = parse_config(backend.studio.config)
    for who, name in enumerate(config.types, 1):
        backend.studio.submit(
            100, [span_result(Event(type=name, start=10, end=len(TEXT)), TEXT, config)], who
        )
    review_annotations(
        backend.project, backend.studio, Snapshot(*sync(backend.project, backend.studio))
    )
    publish(backend, 1, range(1, 81))
    return backend.client


def confirmed(client, form, button):
    asked = client.post(PAGES + "clusters/7", data=form)
    return client.post(PAGES + "clusters/7", data=form_in(asked) | {"confirmed": button})


@pytest.mark.parametrize(
    "path",
    [
        "",
        "clusters/7",
        "second-look",
        "second-look?kind=unlinked",
        "types",
        "types/1",
        "types/1/split",
        "disputes",
        "progress",
        "agreement",
        f"older?type={HOSTILE}",
        f"search?q={HOSTILE}x",
        "history",
        "training",
        "export",
        "map",
    ],
)
def test_users_text_stays_text(client, path):
    page = client.get(PAGES + path)
    assert page.status_code == 200
    assert HOSTILE not in page.text
    assert "&lt;script&gt;" in page.text
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_label_studios_secret_does_not_open_it(backend):
    client = backend.app.test_client()
    assert client.get(PAGES, auth=("eventscout", "secret")).status_code == 401
    assert client.post("/workbench/sign-in", data={"password": "secret"}).status_code == 401


def test_signing_in_leads_only_into_the_workbench(backend):
    form = {"password": workbench_password(backend.settings), "wanted": "//elsewhere.example/"}
    assert backend.app.test_client().post("/workbench/sign-in", data=form).location == "/workbench/"


def test_every_post_needs_the_forms_token(client, backend):
    rules = [
        r.rule
        for r in client.application.url_map.iter_rules()
        if "POST" in r.methods and "<" in r.rule
    ]
    answers = {
        client.post(re.sub("<.*?>", "1", rule), data={"token": "forged"}).status_code
        for rule in rules
    }
    assert (answers, len(rules) > 5) == ({403}, True)


def test_ticks_survive_paging_and_only_listed_lines_are_confirmed(client, backend):
    first = form_in(client.get(PAGES + "clusters/7"))
    first["line"].remove("2:5:9")
    second = form_in(client.post(PAGES + "clusters/7", data=first | {"turn": 2}))
    assert not set(first["line"]) & set(second["line"])
    assert (
        confirmed(client, second | {"do": "promote", "name": "Escape"}, "Promote").status_code
        == 303
    )
    judged = {own.task: own.accepted for own in decided(backend)[0].verdicts if own.confirmed}
    assert {f"{task}:5:9" for task in judged if judged[task]} == {*first["line"], *second["line"]}
    assert not judged[2]


def test_a_round_that_lands_mid_review_does_not_change_what_is_promoted(client, backend):
    form = form_in(client.get(PAGES + "clusters/7"))
    publish(backend, 2, range(81, 101))
    confirmed(client, form | {"do": "promote", "name": "Escape"}, "Promote")
    assert max(backend.project.state.verdicts) == 80


def test_the_second_of_two_people_changes_nothing(client, backend):
    form = form_in(client.get(PAGES + "clusters/7"))
    assert (
        confirmed(client, form | {"do": "split", "line": form["line"][1:]}, "Split").status_code
        == 303
    )
    late = client.post(
        PAGES + "clusters/7", data=form | {"do": "promote", "name": "A", "confirmed": "Promote"}
    )
    assert (late.status_code, [action.kind for action in decided(backend)]) == (409, ["split"])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"do": "promote", "name": "$text"}, "cannot hold"),
        ({"do": "split"}, "untick"),
        ({"do": "merge", "into": ""}, "Choose"),
    ],
)
def test_a_refusal_keeps_the_ticks(client, backend, fields, cause):
    form = form_in(client.get(PAGES + "clusters/7"))
    answer = client.post(PAGES + "clusters/7", data=form | fields)
    assert (answer.status_code, cause in answer.text, form_in(answer)["line"]) == (
        422,
        True,
        form["line"],
    )
    assert decided(backend) == []


def test_verdicts_show_as_pre_labels():
    guess = [Event(type="Attack", start=5, end=9)]

    def shown(name, accepted):
        verdict = Verdict(task=1, start=5, end=9, words="fled", confirmed=True, accepted=accepted)
        state = ProjectState().after(Promote(name=name, verdicts=[verdict]))
        return [event.type for event in revised(guess, task=1, text=TEXT, state=state, names={})]

    assert [shown("Escape", True), shown("Escape", False), shown("Attack", False)] == [
        ["Escape"],
        ["Attack"],
        [],
    ]


def test_a_full_disk_is_put_in_plain_words():
    assert in_plain_words(OSError(28, "No space left on device")).startswith("The disk that holds")


def test_what_is_not_there_gets_a_page_that_says_why(client):
    for path, words in (
        ("/workbench/5/", "eventscout connect 5"),
        (f"{PAGES}clusters/9", "cluster 9"),
    ):
        answer = client.get(path)
        assert (answer.status_code, answer.mimetype) == (404, "text/html")
        assert words in answer.text


def test_more_of_a_type_is_offered_as_that_first(client, backend):
    publish(backend, 2, range(1, 43), more_of="Attack")
    listing, page = (client.get(PAGES + path).text for path in ("", "clusters/7"))
    assert listing.index("42 more mentions of Attack?") < listing.index("Proposed types")
    assert re.search(r'value="type:Attack"\s+selected', page)
    assert 'class="primary" name="do" value="merge"' in page
