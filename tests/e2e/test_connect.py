"""`connect` and `doctor` against real Label Studio."""

import httpx
import jwt
import pytest
from pydantic import SecretStr

from ls_backend.demo.corpus import fully_labelled
from ls_backend.demo.services import USER
from ls_backend.studio.client import Studio
from tests.support.needs import free_port

CONFIG = """<View>
  <!-- Ask before changing this. -->
  <Labels name='who' toName='story'><Label value="Person"/></Labels>
  <Labels name="events" toName="story">
    <Label value="Attack"
           alias="ATT" />
  </Labels>
  <Text name="story" value="$body"/>
  <Choices name="tone" toName="story"><Choice value="Calm"/></Choices>
  <TextArea name="remarks" toName="story"/>
</View>"""


def new_project(stack, config, texts=()):
    return stack.new_project(config, [{"body": text} for text in texts])


def wiring(stack, project):
    about = stack.studio.project(project)
    rows = [stack.call("GET", f"{kind}/", project=project) for kind in ("ml", "webhooks")]
    return about["label_config"], about["sampling"], [[row["id"] for row in own] for own in rows]


@pytest.fixture(scope="module")
def personal_token(stack):
    with httpx.Client(base_url=stack.url, timeout=60) as client:
        client.get("/user/login/")
        form = {
            "email": USER,
            "password": stack.password,
            "csrfmiddlewaretoken": client.cookies["csrftoken"],
        }
        client.post("/user/login/", data=form)
        return client.post(
            "/api/token/", headers={"X-CSRFToken": client.cookies["csrftoken"]}
        ).json()["token"]


def test_connect_shows_makes_and_does_not_repeat_its_changes(stack, personal_token):
    project = new_project(stack, CONFIG, ["Rebels attacked the town.", ""])
    untouched = wiring(stack, project)
    assert '+    <Label value="New type"' in stack.run("connect", project, "--dry-run").stdout
    assert wiring(stack, project) == untouched

    first = stack.run("connect", project, LABEL_STUDIO_API_KEY=personal_token)
    assert first.returncode == 0, first.stderr
    connected = wiring(stack, project)
    assert [
        line for line in connected[0].splitlines() if line in CONFIG.splitlines()
    ] == CONFIG.splitlines()
    assert "nothing to change" in stack.run("connect", project).stdout
    assert wiring(stack, project) == connected

    assert stack.settle(project) == 1
    (span,) = stack.task_with(project, "Rebels")["predictions"][0]["result"]
    assert (span["from_name"], span["to_name"], span["value"]["labels"]) == (
        "events",
        "story",
        ["ATT"],
    )
    assert stack.run("doctor", project).returncode == 0

    hook = stack.call("GET", "webhooks/", project=project)[0]
    assert "credentials" in stack.run("connect", project, BASIC_AUTH_PASS="other").stderr
    assert stack.call("GET", "webhooks/", project=project)[0]["headers"] == hook["headers"]
    stack.call("PATCH", f"webhooks/{hook['id']}/", {"headers": {}})
    stack.studio.update_project(project, sampling="Sequential sampling")
    doctor = stack.run("doctor", project)
    faults = [line for line in doctor.stdout.splitlines() if line.startswith("FAIL")]
    assert doctor.returncode == 1
    assert ["webhook" in faults[0], "sampling" in faults[1], len(faults)] == [True, True, 2]
    stack.run("connect", project)
    assert stack.run("doctor", project).returncode == 0


def test_an_access_token_that_has_run_out_is_renewed_and_a_dead_token_is_named(
    stack, personal_token
):
    def expired(token):
        return jwt.encode(
            jwt.decode(token, options={"verify_signature": False}) | {"exp": 1}, "k" * 32
        )

    studio = Studio(
        stack.settings.model_copy(update={"label_studio_api_key": SecretStr(personal_token)})
    )
    tokens = studio._signer._tokens_client
    tokens._access_token = expired(tokens.api_key)
    assert "results" in studio.call("GET", "projects/")
    assert (
        "has expired"
        in stack.run("connect", 1, LABEL_STUDIO_API_KEY=expired(personal_token)).stderr
    )


def test_a_project_with_no_labels_gets_clusters_from_its_pool(stack):
    texts = [document.text for document in fully_labelled()]
    project = new_project(stack, '<View><Text name="story" value="$body"/></View>', texts)
    assert stack.run("connect", project).returncode == 0
    stack.settle(project, failures=True)  # A round may start before the config has its labels.
    assert not stack.status(project)["last"]["failed"]
    spans = [item for prediction in stack.predictions(project) for item in prediction["result"]]
    assert {span["value"]["labels"][0] for span in spans} == {"New type"}
    assert len({span["meta"]["cluster"] for span in spans}) >= 3


def test_each_failure_names_its_cause(stack):
    project = new_project(stack, CONFIG)
    image = new_project(
        stack,
        (
            '<View><Image name="i" value="$i"/><Labels name="l" toName="i"><Label '
            'value="A"/></Labels></View>'
        ),
    )
    nowhere = f"http://127.0.0.1:{free_port()}"
    for arguments, environment, cause in [
        ([project], {"LABEL_STUDIO_API_KEY": "wrong"}, "refused the token"),
        ([project], {"LABEL_STUDIO_URL": nowhere}, "Cannot reach Label Studio"),
        ([project], {"EVENTSCOUT_BACKEND_URL": nowhere}, "Label Studio cannot reach"),
        ([project], {"EVENTSCOUT_BACKEND_URL": nowhere.replace(".1:", ".2:")}, "BANNED_SUBNETS"),
        ([project], {"BASIC_AUTH_PASS": "other"}, "credentials"),
        ([99999], {}, "no project 99999"),
        ([image], {}, "<Image>"),
    ]:
        result = stack.run("connect", *arguments, **environment)
        assert result.returncode == 1
        assert cause in result.stderr
        assert result.stderr.count("\n") == 1
    assert stack.studio.project(project)["label_config"] == CONFIG
    said = stack.run("doctor", project, EVENTSCOUT_BACKEND_URL=nowhere).stdout
    assert f"FAIL Label Studio reaches the backend at {nowhere}" in said
