"""The readings of one report, as the API takes them."""

from __future__ import annotations

from collections.abc import Sequence

from pulse.api import Json, given, new_id, now
from pulse.errors import Refusal
from pulse.labels import Labels, checked, identity, without_secrets
from pulse.settings import known_secrets

# A metric, its own labels, and its `value` or why it is `unavailable`.
Measured = tuple[str, Labels, Json]


def as_readings(
    measured: Sequence[Measured],
    *,
    labels: Sequence[tuple[str, object]],
    at: str | None,
    action: str | None,
    id: str | None,
    run: str | None,
) -> list[Json]:
    shared = given(at=at or now(), action=action, run=run)
    readings: dict[str, Json] = {}
    for metric, own, outcome in measured:
        parts = checked([*own.items(), *labels])
        parts = parts and without_secrets(parts, list(known_secrets()))
        name = metric + identity(parts)
        if name in readings and "value" in outcome:
            raise Refusal(f"{metric} is given twice; report one value for each metric at a time.")
        # A stated time identifies the reading. A fresh id would make a repeated backfill count twice.
        key = None if at else new_id()
        if id:
            key = f"{id}:{name}" if len(measured) > 1 else id
        readings[name] = given(metric=metric, id=key, labels=parts or None, **outcome, **shared)
    return list(readings.values())
