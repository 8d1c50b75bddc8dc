"""What a step's command is given: a clean environment, with only the secrets that it names."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from dotenv import dotenv_values
from pydantic import SecretStr

from bot.errors import Refusal
from bot.settings import ENCODING, ENV_FILE, Settings
from bot.spec import StepSpec, WorkflowSpec
from bot.spec.github import USUAL_TOKEN
from bot.workflows.orders import StepOrder
from bot.workflows.references import search_path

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
    """Secrets are read only now. A run does not begin a step if a later one lacks its secret."""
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
        "PULSE_MASK": ",".join(name for name, value in order.step.env.items() if _SECRET.search(value)),
    }
    # A step can print what another step wrote to a file, or Pulse's own .env.
    secrets = {order.token, *known_secrets(order.spec, settings)}
    return Prepared([with_secrets(word) for word in order.step.command or ()], environment, secrets)


def known_secrets(spec: WorkflowSpec, settings: Settings) -> set[str]:
    """Pulse's own, and every one that the workflow names anywhere."""
    available = _available()
    names = _SECRET.findall(spec.model_dump_json() + USUAL_TOKEN)
    own = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
    named = [available[name] for name in names if name in available]
    return {
        part
        for value in (*own, *named)
        for part in (value.strip(), *map(str.strip, value.splitlines()))
        if len(part) >= SHORTEST_SECRET
    }


def require_secrets(steps: Iterable[StepSpec]) -> None:
    for name in _secrets_named(steps):
        _secret(name)


def with_secrets(text: str) -> str:
    return _SECRET.sub(lambda found: _secret(found[1]), text)


def _available() -> dict[str, str]:
    in_file = dotenv_values(ENV_FILE, encoding=ENCODING)
    return {name: value for name, value in (*in_file.items(), *os.environ.items()) if value}


def _secrets_named(steps: Iterable[StepSpec]) -> list[str]:
    texts = [text for step in steps for text in step.may_name_secrets]
    return [name for text in texts for name in _SECRET.findall(text)]


def _secret(name: str) -> str:
    if name.upper().startswith("PULSE_") or name.lower() in Settings.model_fields:
        mend = "give the step a secret under another name"
        raise Refusal(f"${{{name}}} is one of Pulse’s own settings, which no step gets; {mend}.")
    if not (value := _available().get(name)):
        raise Refusal(f"${{{name}}} is not set; add it to the server’s environment or its .env.")
    secrets_read.update(line.strip() for line in value.splitlines())
    return value
