"""The server's settings, from the environment or a .env file."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import Refusal
from bot.spec.names import UserId
from bot.spec.values import ANY_CASE, BRACKETS_OPTIONAL
from bot.validation import explain

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_ADDRESS = ("0.0.0.0", "::")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        str_strip_whitespace=True,
    )

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: HttpUrl = HttpUrl("https://slack.com/api/")
    pulse_home: Annotated[Path, AfterValidator(Path.expanduser)] = Path("~/.pulse")
    pulse_database_url: None = None
    pulse_host: str = "127.0.0.1"
    pulse_port: int = Field(default=8720, ge=0, le=65535)
    pulse_public_url: HttpUrl | None = None
    pulse_admins: Annotated[list[UserId], NoDecode, BRACKETS_OPTIONAL] = []
    pulse_create: Annotated[Literal["admins", "members"], ANY_CASE] = "admins"

    @field_validator("pulse_database_url", mode="before")
    @classmethod
    def _only_sqlite(cls, url: object) -> None:
        # Passing it over would put the data where the operator does not look for it.
        if url:
            raise ValueError("this version stores its data in SQLite only; unset it, and set PULSE_HOME.")

    @property
    def url(self) -> str:
        """How workflows reach Pulse."""
        if self.pulse_public_url:
            return str(self.pulse_public_url).rstrip("/")
        return self.local_url

    @property
    def local_url(self) -> str:
        host = "127.0.0.1" if self.pulse_host in EVERY_ADDRESS else self.pulse_host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.pulse_port}"

    @property
    def reachable(self) -> bool:
        return urlsplit(self.url).hostname not in LOOPBACK


def read_settings() -> Settings:
    try:
        return Settings()
    except UnicodeDecodeError:
        raise Refusal(".env is not UTF-8 text; save it as UTF-8.") from None
    except ValidationError as error:
        refusal = explain(error, Settings)
        field = refusal.field or ""
        raise Refusal(str(refusal).replace(field, field.partition(".")[0].upper(), 1)) from None
