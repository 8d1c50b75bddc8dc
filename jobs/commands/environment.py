"""What a step's command is given: a clean environment, with only the secrets that it names."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

from dotenv import dotenv_values
from pydantic import SecretStr

from bot.config.settings import ENCODING, ENV_FILE, Settings
from bot.runs.references import search_path
from bot.runs.step_orders import StepOrder
from bot.spec import StepSpec, WorkflowSpec
from bot.spec.steps import USUAL_TOKENS
from pulse.errors import Refusal
from pulse.masking import looks_secret

INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "USER", "SSL_CERT_FILE", "SSL_CERT_DIR")
# Masking a shorter value, such as 1, would riddle the log.
SHORTEST_SECRET = 4

_SECRET = re.compile(r"\$\{(\w+)\}")
# Every one that this process has read, for the server's log to mask.
secrets_read: set[str] = set()


@dataclass(frozen=True)
class Prepared:
    command: list[str]
    environment: dict[str, str]
    # To be masked in what it prints.
    secrets: set[str]


def prepare(order: StepOrder, settings: Settings) -> Prepared:
    """Makes a step's command and environment, with secrets read now. Refuses if a later step lacks one."""
    require_secrets(order.still_to_run)
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment["PATH"] = search_path()
    environment |= {name: with_secrets(value) for name, value in order.step.env.items()}
    environment |= {
        "PULSE_URL": settings.local_url,
        "PULSE_TOKEN": order.token,
        "PULSE_RUN": order.run,
        "PULSE_ROUTE": order.route,
        "PULSE_STEP": order.name,
        "PULSE_LEARNED": order.learned,
        "PULSE_MASK": ",".join(name for name, text in order.step.env.items() if _holds_a_secret(text)),
    }
    if order.draft:
        environment["PULSE_DRAFT"] = order.draft
    # A step can print what another step wrote to a file.
    secrets = {order.token, *known_secrets(order.spec, settings)}
    return Prepared([with_secrets(word) for word in order.step.command or ()], environment, secrets)


def known_secrets(spec: WorkflowSpec, settings: Settings) -> set[str]:
    """The spellings of Pulse's own secrets, and of every one that the workflow names anywhere."""
    named = values_of(names_in(spec.model_dump_json() + USUAL_TOKENS))
    return {part for value in (*own_secrets(settings), *named.values()) for part in spellings(value)}


def own_secrets(settings: Settings) -> Iterator[str]:
    """Each secret setting, and the password within it if it is an address."""
    for value in (each.get_secret_value() for _, each in settings if isinstance(each, SecretStr)):
        # A setting may list several addresses.
        yield from {value, *(value.split() if "://" in value else ())}
        with suppress(ValueError):
            if password := urlsplit(value).password:
                yield from (password, unquote(password))


def spellings(secret: str) -> set[str]:
    """How a program may print it: whole or by the line, in an address, or in JSON."""
    whole = secret.strip()
    parts = {whole, *map(str.strip, whole.splitlines()), json.dumps(whole)[1:-1]}
    parts.add(quote(whole, safe="", errors="replace"))
    return {part for part in parts if len(part) >= SHORTEST_SECRET}


def names_in(text: str) -> list[str]:
    return _SECRET.findall(text)


def values_of(names: Iterable[str]) -> dict[str, str]:
    """The values of those variables that are set, in the environment or else in .env."""
    try:
        status = ENV_FILE.stat()
    except FileNotFoundError:
        in_file = {}
    else:
        in_file = _env_file((status.st_ino, status.st_ctime_ns, status.st_size))
    return {name: value for name in names if (value := os.environ.get(name) or in_file.get(name))}


def require_secrets(steps: Iterable[StepSpec]) -> None:
    """Raises a Refusal for the first secret that the steps name and cannot be given."""
    for step in steps:
        for text in step.may_name_secrets:
            with_secrets(text)


def with_secrets(text: str) -> str:
    return _SECRET.sub(lambda found: _secret(found[1]), text)


@lru_cache(maxsize=1)
def _env_file(_version: object) -> dict[str, str | None]:
    return dotenv_values(ENV_FILE, encoding=ENCODING)


def _holds_a_secret(text: str) -> bool:
    return any(looks_secret(name, _secret(name)) for name in names_in(text))


def _secret(name: str) -> str:
    if name.upper().startswith("PULSE_") or name.lower() in Settings.model_fields:
        mend = "give the step a secret under another name"
        raise Refusal(f"${{{name}}} is one of Pulse’s own settings, which no step gets; {mend}.")
    if not (value := values_of([name]).get(name)):
        raise Refusal(f"${{{name}}} is not set; add it to the server’s environment or its .env.")
    secrets_read.update(line.strip() for line in value.splitlines())
    return value
