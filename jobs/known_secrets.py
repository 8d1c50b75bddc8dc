"""The secrets that the server masks in all outside text: its settings, and `${NAME}`s that look secret."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqlmodel import Session, col, func, select

from bot.config.settings import Settings
from bot.spec.steps import USUAL_TOKENS
from jobs.commands.environment import names_in, own_secrets, spellings, values_of
from pulse import masking
from storage.queries import rows
from storage.tables import LogEntry, Workflow

# Even of a secret, such as the password "postgres" or one line of a key file, these would spoil all text.
_ORDINARY = re.compile(r".{0,7}|[A-Za-z][a-z]{0,11}|https?://[\w.:-]+/?")
# Whatever makes a goal or changes its settings writes to its log, in any process.
_LAST_CHANGE = select(func.max(LogEntry.id))
_NAMING_SECRETS = select(Workflow.spec).where(col(Workflow.spec).contains("${"))


class KnownSecrets:
    """Collects the secrets to mask. One that has been replaced stays known, since it may still work."""

    def __init__(self, settings: Settings) -> None:
        self._names = set(names_in(USUAL_TOKENS))
        self._last_change: object = None
        self._seen: set[tuple[str, str]] = set()
        self._values = frozenset(_unless_ordinary(own_secrets(settings)))

    @contextmanager
    def masked_everywhere(self) -> Iterator[None]:
        masking.sources.append(source := lambda: self._values)
        try:
            yield
        finally:
            masking.sources.remove(source)

    def refresh(self, tx: Session) -> None:
        """Learns of what has been applied, or added to .env, since the last tick."""
        if (last_change := rows(tx, _LAST_CHANGE)) != self._last_change:
            self._names.update(name for spec in tx.exec(_NAMING_SECRETS) for name in names_in(spec))
            self._last_change = last_change
        # A .env that cannot be read fails the step that needs it, and must not stop the tick.
        with suppress(OSError, UnicodeError):
            for name, value in values_of(self._names).items() - self._seen:
                self._seen.add((name, value))
                if masking.looks_secret(name, value):
                    self._values |= _unless_ordinary([value])
                if masking.named_as_secret(name):
                    self._values |= spellings(value) & {value.strip()}


def _unless_ordinary(values: Iterable[str]) -> set[str]:
    return {part for value in values for part in spellings(value) if not _ORDINARY.fullmatch(part)}
