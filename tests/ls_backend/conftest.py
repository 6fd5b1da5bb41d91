import copy
import shutil

import pytest

from ls_backend.demo.corpus import built_in
from ls_backend.demo.project import config_for
from ls_backend.domain.label_config.edits import with_attributes, with_new_type
from ls_backend.settings import Settings
from tests.support.offline import Offline
from tests.support.stand_in import StandIn


@pytest.fixture
def backend(tmp_path, tiny_encoder_folder):
    """Project 1.1000, with a tiny encoder, the types Attack and Death, and no task."""
    settings = Settings(
        model_dir=tmp_path, basic_auth_pass="secret", eventscout_encoder=str(tiny_encoder_folder)
    )
    offline = Offline(settings)
    offline.studio.config = with_new_type(config_for(["Attack", "Death"]))
    return offline


@pytest.fixture(scope="session")
def first_round(tmp_path_factory):
    offline = Offline(Settings(model_dir=tmp_path_factory.mktemp("news")), StandIn(built_in()))
    offline.studio.config = with_attributes(
        offline.studio.config, "trigger", "New type", {"budget": "1000"}
    )
    offline.run()
    return offline


@pytest.fixture
def news(first_round, tmp_path):
    """The demo's project after its first round, with the real encoder."""
    folder = shutil.copytree(first_round.settings.model_dir, tmp_path / "news")
    offline, old = Offline(Settings(model_dir=folder, basic_auth_pass="secret")), first_round.studio
    own = copy.deepcopy((old.about, old.rows, old.annotations))
    offline.studio.about, offline.studio.rows, offline.studio.annotations = own
    offline.models.encoder = first_round.models.encoder
    return offline
