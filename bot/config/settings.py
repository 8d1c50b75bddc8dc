"""The server's settings, from the environment or a .env file."""

import re
from contextlib import suppress
from datetime import timedelta
from io import StringIO
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.config.callback_urls import prefix
from bot.config.smtp import MailServer, is_address, is_loopback, read_server
from bot.lib.durations import Duration
from bot.lib.validation import explain, nearest, shown
from bot.lib.validation_errors import FieldError
from bot.spec import Effect
from bot.spec.alerts import ChannelId
from bot.spec.names import UserId
from bot.spec.values import ANY_CASE, BRACKETS_OPTIONAL, secret_shaped
from pulse.errors import Refusal

ENV_FILE = Path(".env")
ENCODING = "utf-8-sig"
EVERY_ADDRESS = ("0.0.0.0", "::")
HOST_NAME = r"[\w-]{1,63}(\.[\w-]{1,63})*"
DOLLARS = r"\d{1,6}(\.\d*)?|\.\d+"
# Other programs' names may share the file, so only one this close to ours is taken for a slip.
MISSPELT = 0.88

_KEY = secret_shaped(r"[!-~]+", "it holds a space or a stray character; copy the key again.")
_WORKSPACE = secret_shaped(
    r"(?a)wrkspc_\w+",
    "it is not a workspace’s id; copy the one that starts wrkspc_ from Anthropic’s console.",
)
_METRICS_TOKEN = secret_shaped(
    r"[!-~]{16,}", "it needs 16 characters or more, and no space; make one with `openssl rand -hex 24`."
)
MAKE_A_SECRET = "make one with `echo whsec_$(openssl rand -base64 24)`"
_SIGNING_SECRET = secret_shaped(
    r"whsec_(?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?",
    f"it is not a signing secret; {MAKE_A_SECRET}.",
)
_APPRISE_URLS = secret_shaped(
    r"\w+://\S+(\s+\w+://\S+)*", "it is not Apprise URLs; write them like ntfy://topic, with spaces between."
)


def _source_prefix(text: str) -> str:
    return prefix(text, example="http://metrics.internal:8080/public/")


def _folder(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"{shown(str(path))} is in nobody's home folder; give the full path.") from None


def _host(given: str) -> str:
    host = given.removeprefix("[").removesuffix("]")
    if not re.fullmatch(HOST_NAME, host, re.ASCII):
        try:
            ip_address(host)
        except ValueError:
            mend = "give one such as 127.0.0.1 or 0.0.0.0, and put the port in PULSE_PORT"
            raise ValueError(f"{shown(given)} is not a bare host; {mend}.") from None
    return host


def _price(given: object) -> list[float] | None:
    if given is None:
        return None
    figures = [each.strip().removeprefix("$") for each in str(given).strip("[]").split(",")]
    if len(figures) not in (2, 3) or not all(re.fullmatch(DOLLARS, each) for each in figures):
        mend = "give dollars a million tokens for input, output and cache reads, like 2,10,0.20"
        raise ValueError(f"{shown(given)} is not a price; {mend}.")
    return [float(each) for each in figures]


def _patience(length: timedelta) -> timedelta:
    if length > timedelta(hours=1):
        raise ValueError("it is over an hour; give 1h at most.")
    return length


def _retention(length: timedelta) -> timedelta:
    if length < timedelta(days=7):
        raise ValueError("it is under a week, which the agent looks back over; give 7d at least.")
    return length


def _secret_url(whose: str) -> AfterValidator:
    def check(url: SecretStr) -> SecretStr:
        with suppress(ValidationError):
            return SecretStr(str(HttpUrl(url.get_secret_value())))
        raise ValueError(f"it is not a web address; copy {whose} URL again, from https:// on.")

    return AfterValidator(check)


def _quorums(given: object) -> object:
    if not isinstance(given, str):
        return given
    entries = [re.fullmatch(r"(\w+) *[=:] *([1-9]|10)", each.strip().lower()) for each in given.split(",")]
    if not all(entry and entry[1] in list(Effect) for entry in entries):
        effects = ", ".join(Effect)
        raise ValueError(f"{shown(given)} cannot be read; write it like spend=2, with {effects} and 1 to 10.")
    return {entry[1]: int(entry[2]) for entry in entries if entry}


def _smtp_url(url: SecretStr) -> SecretStr:
    read_server(url.get_secret_value())
    return url


def _sender(address: str) -> str:
    if not is_address(address):
        raise ValueError(f"{shown(address)} is not a bare address; write it like pulse@example.com.")
    return address


def _base_url(example: str) -> AfterValidator:
    """Checks that a URL is plain, since paths are added to it and it is pasted into shell lines."""

    def check(url: str) -> str:
        with suppress(ValidationError):
            if re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", plain := str(HttpUrl(url))):
                return plain.rstrip("/")
        raise ValueError(f"{shown(url)} is not a plain web address; write it like {example}.")

    return AfterValidator(check)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_file=ENV_FILE, env_file_encoding=ENCODING, env_ignore_empty=True, extra="ignore"
    )

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: Annotated[str, _base_url("https://slack.com/api")] = "https://slack.com/api"
    pulse_home: Annotated[Path, AfterValidator(_folder)] = Path("~/.pulse")
    pulse_database_url: SecretStr | None = None
    pulse_redis_url: SecretStr | None = None
    pulse_host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    pulse_port: int = Field(default=8720, ge=0, le=65535)
    pulse_public_url: Annotated[str, _base_url("https://pulse.example.com")] | None = None
    pulse_admins: Annotated[list[UserId], NoDecode, BRACKETS_OPTIONAL] = []
    pulse_create: Annotated[Literal["admins", "members"], ANY_CASE] = "admins"
    pulse_charts: bool = True
    pulse_confine_steps: bool = True
    pulse_rate_limit: int = Field(default=1_200, ge=0)
    pulse_callbacks: Annotated[list[Annotated[str, AfterValidator(prefix)]], NoDecode, BRACKETS_OPTIONAL] = []
    pulse_source_urls: Annotated[
        list[Annotated[str, AfterValidator(_source_prefix)]], NoDecode, BRACKETS_OPTIONAL
    ] = []
    pulse_source_timeout: Annotated[Duration, AfterValidator(_patience)] = timedelta(seconds=60)
    pulse_github_api_url: Annotated[str, _base_url("https://api.github.com")] = "https://api.github.com"
    anthropic_api_key: Annotated[SecretStr, _KEY] | None = None
    anthropic_base_url: Annotated[str, _base_url("https://api.anthropic.com")] = "https://api.anthropic.com"
    anthropic_workspace_id: Annotated[str, _WORKSPACE] | None = None
    pulse_model: str = "claude-sonnet-5-6"
    pulse_model_price: Annotated[list[float] | None, NoDecode, BeforeValidator(_price)] = None
    pulse_model_timeout: Annotated[Duration, AfterValidator(_patience)] = timedelta(minutes=2)
    pulse_goal_daily_usd: float = Field(default=1, ge=0, allow_inf_nan=False)
    pulse_monthly_usd: float = Field(default=100, ge=0, allow_inf_nan=False)
    pulse_smtp_url: Annotated[SecretStr, AfterValidator(_smtp_url)] | None = None
    pulse_smtp_from: Annotated[str, AfterValidator(_sender)] | None = None
    pulse_heartbeat_url: Annotated[SecretStr, _secret_url("the monitor’s ping")] | None = None
    pulse_alert_channel: ChannelId | None = None
    pulse_alert_webhook: Annotated[SecretStr, _secret_url("the webhook’s")] | None = None
    pulse_alert_secret: Annotated[SecretStr, _SIGNING_SECRET] | None = None
    pulse_alert_apprise: Annotated[SecretStr, _APPRISE_URLS] | None = None
    pulse_quorum: Annotated[dict[Effect, int], NoDecode, BeforeValidator(_quorums)] = {}
    pulse_metrics_token: Annotated[SecretStr, _METRICS_TOKEN] | None = None
    pulse_log_format: Annotated[Literal["auto", "json", "text"], ANY_CASE] = "auto"
    pulse_retention: Annotated[Duration, AfterValidator(_retention)] = timedelta(days=90)

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @model_validator(mode="after")
    def _mail_has_a_sender(self) -> Self:
        if self.mail_server and not self.mail_sender:
            mend = "set it to an address that your mail server may send from"
            raise FieldError(f"email needs a sender; {mend}.", "pulse_smtp_from")
        return self

    @model_validator(mode="after")
    def _alerts_can_be_signed(self) -> Self:
        if self.pulse_alert_webhook and not self.pulse_alert_secret:
            raise FieldError(f"the alerts’ webhook needs it; {MAKE_A_SECRET}.", "pulse_alert_secret")
        return self

    @property
    def mail_server(self) -> MailServer | None:
        return read_server(self.pulse_smtp_url.get_secret_value()) if self.pulse_smtp_url else None

    @property
    def mail_sender(self) -> str:
        return self.pulse_smtp_from or (self.mail_server and self.mail_server.usual_sender) or ""

    @property
    def link_url(self) -> str | None:
        """Where a mail's links lead. They carry authority, so none crosses a network in the clear."""
        public = urlsplit(self.pulse_public_url or "")
        safe = public.scheme == "https" or is_loopback(public.hostname or "")
        return self.pulse_public_url if safe else None

    @property
    def url(self) -> str:
        """How workflows reach Pulse."""
        return self.pulse_public_url or self.local_url

    @property
    def local_url(self) -> str:
        host = "127.0.0.1" if self.pulse_host in EVERY_ADDRESS else self.pulse_host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.pulse_port}"

    @property
    def public(self) -> bool:
        """Whether the internet can reach Pulse, as far as the address itself tells."""
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_global
        except ValueError:
            return "." in host and not host.endswith((".localhost", ".local", ".internal"))


def read_settings(**given: Any) -> Settings:
    try:
        if ENV_FILE.is_file() and "_env_file" not in given:
            _check_lines(ENV_FILE.read_text(ENCODING))
        return Settings(**given)
    except UnicodeDecodeError:
        raise Refusal(".env is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise Refusal(f".env cannot be read ({error.strerror}); run Pulse as the user who owns it.") from None
    except ValidationError as error:
        refusal = explain(error, Settings)
        field = refusal.field or ""
        raise Refusal(str(refusal).replace(field, field.partition(".")[0].upper(), 1)) from None


def _check_lines(text: str) -> None:
    """Refuses a line of .env that would be ignored. It may hold a secret, so it is not quoted."""
    entries = list(parse_stream(StringIO(text)))
    unset = Settings.model_fields.keys() - {(entry.key or "").lower() for entry in entries}
    for entry in entries:
        written = entry.original.string
        blank_lines_before = written.removesuffix(written.lstrip()).count("\n")
        line, name = entry.original.line + blank_lines_before, (entry.key or "").lower()
        if entry.error or (name and (entry.value is None or not name.isprintable())):
            raise Refusal(f"Line {line} of .env cannot be read; write it as NAME=value.")
        if name not in Settings.model_fields and (meant := nearest(name, unset, MISSPELT)):
            raise Refusal(f"Line {line} of .env sets {name.upper()}; did you mean {meant.upper()}?")
