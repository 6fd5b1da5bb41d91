import pytest

from ls_backend.backend import Backend
from ls_backend.demo.project import config_for
from ls_backend.project.workspace import Workspace
from ls_backend.settings import Settings
from ls_backend.studio.config_edits import with_new_type


@pytest.fixture
def backend(tmp_path, tiny_encoder_folder):
    return Backend(
        Settings(
            model_dir=tmp_path,
            basic_auth_pass="secret",
            eventscout_encoder=str(tiny_encoder_folder),
        )
    )


@pytest.fixture
def workspace(backend):
    """Project 1.1000, with the types Attack and Death."""
    config = with_new_type(config_for(["Attack", "Death"]))
    about = {
        "id": 1,
        "created_at": "1970-01-01T00:16:40.5Z",
        "title": "News",
        "label_config": config,
    }
    return Workspace.of(backend, about)
