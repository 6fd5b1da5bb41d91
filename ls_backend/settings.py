"""Settings, from the environment. docs/connect.md describes each."""

import re
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from eventscout.errors import EventscoutError
from eventscout.settings import PresetName

DEFAULT_PORT = 9090
SCHEMES = {"redis_url": ("redis", "rediss", "unix"), "database_url": ("postgresql", "postgres")}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True)

    label_studio_url: str = Field(default="http://localhost:8080", pattern=r"^https?://\S+$")
    label_studio_api_key: SecretStr | None = None
    basic_auth_user: str = "eventscout"
    basic_auth_pass: SecretStr | None = None
    model_dir: Path = user_data_path("eventscout")
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    eventscout_log_format: Literal["text", "json"] = "text"
    eventscout_backend_url: str = Field(
        default=f"http://127.0.0.1:{DEFAULT_PORT}", pattern=r"^https?://\S+$"
    )
    eventscout_public_url: str | None = Field(default=None, pattern=r"^https?://[^\s$]+$")
    eventscout_studio_public_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    eventscout_workbench_password: SecretStr | None = None
    eventscout_encoder: str | None = None
    eventscout_language: str | None = None
    eventscout_text_hosts: str = ""
    eventscout_adapter: bool = False
    redis_url: SecretStr | None = None
    database_url: SecretStr | None = None
    eventscout_cache_gb: float = Field(default=4, gt=0)
    eventscout_finetune_every: int = Field(default=0, ge=0)
    eventscout_finetune_preset: PresetName = "default"

    @field_validator("redis_url", "database_url")
    @classmethod
    def _with_known_scheme(cls, url: SecretStr | None, about: ValidationInfo) -> SecretStr | None:
        schemes = SCHEMES[str(about.field_name)]
        if url and not re.match(rf"({'|'.join(schemes)})(\+\w+)?://", url.get_secret_value()):
            raise ValueError(f"it must start with {schemes[0]}://")
        return url

    @field_validator("label_studio_url", "eventscout_backend_url")
    @classmethod
    def _without_last_slash(cls, url: str) -> str:
        return url.rstrip("/")

    @field_validator("eventscout_language")
    @classmethod
    def _is_known(cls, given: str | None) -> str | None:
        if given:
            from eventscout.features.language import parse_languages

            parse_languages(given)
        return given

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_upper_case(cls, level: str) -> str:
        return level.upper()

    @property
    def version(self) -> str:
        """The backend's title, its answer to /setup, and the version of every prediction.

        Label Studio orders tasks by score only while all three equal the project's, and changing
        them under load sticks. So it is constant, and a region's meta names its round.
        `label-studio-ml` answers /setup by itself, with a name of its own.
        """
        return "INITIAL" if self.eventscout_adapter else "eventscout"

    @property
    def public_url(self) -> str:
        """Where browsers reach the backend."""
        return (self.eventscout_public_url or self.eventscout_backend_url).rstrip("/")

    @property
    def studio_public_url(self) -> str:
        """Where browsers reach Label Studio."""
        return (self.eventscout_studio_public_url or self.label_studio_url).rstrip("/")

    def as_environment(self) -> dict[str, str]:
        """The variables that give a child process these same settings."""
        return {
            name.upper(): value.get_secret_value()
            if isinstance(value, SecretStr)
            else str("" if value is None else value)
            for name, value in self
        }


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise EventscoutError(f"{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
