"""`pulse.report`: readings of a goal's metrics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import SupportsFloat

from pulse.api import Client
from pulse.errors import Refusal, shortened
from pulse.library import current_run
from pulse.library.arguments import as_value_error, label_value, number
from pulse.masking import mask
from pulse.metric_lines import LONGEST_NAME, parse_at, parse_name
from pulse.notices import tell
from pulse.readings import Measured, as_readings
from pulse.report_sender import sender_for
from pulse.settings import known_secrets

_USAGE = (
    'write pulse.report(subscribers=6490), pulse.report({"open-rate": 0.41}) '
    'or pulse.report("subscribers", unavailable="why").'
)


def report(
    *metrics: Mapping[str, SupportsFloat] | str,
    at: date | str | None = None,
    labels: Mapping[str, object] | None = None,
    unavailable: str | None = None,
    action: str | None = None,
    id: str | None = None,
    **values: SupportsFloat,
) -> bool:
    """Sends readings, which are stored all or none, and says whether Pulse has them now.

        pulse.report(subscribers=6490)
        pulse.report({"open-rate": 0.41}, at=date(2027, 3, 31), labels={"channel": "reddit"})
        pulse.report("subscribers", unavailable="the login expired")

    `at` is a day, whose figure this then is, or a time. `action` is what the readings are attributed to,
    and Pulse stores an `id` once.

    What is no reading, such as None, NaN or True, raises TypeError or ValueError. Nothing else raises: a
    report that Pulse is down for, which is kept and sent later, or that it refuses, is told on stderr.
    """
    with as_value_error():
        readings = as_readings(
            _measured([*metrics, values], unavailable),
            labels=[(str(key), label_value(value)) for key, value in (labels or {}).items()],
            at=None if at is None else parse_at(str(at), name="at"),
            action=None if action is None else str(action),
            id=None if id is None else str(id),
            run=current_run.run_id(),
        )
    tell.cache_clear()  # A program may live for months, and each report speaks for itself.
    if run := current_run.innermost():
        run.start()  # Pulse can tell a rerun's readings only if it knows their run.
    try:
        return sender_for(Client()).send("/v1/readings", readings) is not None
    except Refusal as refusal:
        names = shortened(", ".join(each["metric"] for each in readings))
        (run.warn if run else tell)(f"The report of {names} is not stored: {refusal}")
        return False


def _measured(given: Sequence[object], unavailable: str | None) -> list[Measured]:
    names = [each for each in given if isinstance(each, str)]
    mappings = [each for each in given if isinstance(each, Mapping)]
    pairs = [pair for each in mappings for pair in each.items()]
    if len(names) + len(mappings) < len(given) or not (names or pairs):
        raise TypeError(f"There is no reading to report; {_USAGE}")
    if unavailable is None:
        if names:
            raise TypeError(f"{shortened(names[0])} has no value; {_USAGE}")
        return [(*parse_name(_name(name)), {"value": number(name, value)}) for name, value in pairs]
    if pairs or isinstance(unavailable, bool) or not str(unavailable).strip():
        raise TypeError('unavailable takes a reason and no values: pulse.report("NAME", unavailable="why").')
    reason = mask(str(unavailable), known_secrets())
    return [(*parse_name(_name(name)), {"unavailable": reason}) for name in names]


def _name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(parse_name(name)[0]) <= LONGEST_NAME:
        raise ValueError(
            f"{shortened(repr(name))} cannot name a metric; use text of up to {LONGEST_NAME} characters."
        )
    return name
