"""What the doctor finds."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    GOOD = "ok"
    NOTE = "note"
    # Another server did not answer, which says nothing about the set-up.
    UNKNOWN = "unknown"
    BROKEN = "broken"


@dataclass(frozen=True)
class Finding:
    about: str
    health: Health
    says: str
