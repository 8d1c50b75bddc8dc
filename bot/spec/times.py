"""Dates, times of day and time zones, as people type them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cache, lru_cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from bot.lib.validation import nearest, shown

YEARS = range(1970, 2200)

# No form with day and month both in digits before the year: 01/02/2027 is two different days.
_DATE_FORMS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TIME_FORMS = ("%H:%M", "%H:%M:00", "%I:%M%p", "%I%p")


# Every stored goal is read through these, and strptime is slow.
@lru_cache(maxsize=1024)
def _read(text: str, forms: tuple[str, ...]) -> datetime | None:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(text, form).replace(tzinfo=UTC)
    return None


def _date(value: object) -> date:
    words = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|[-/.,]", " ", str(value)).strip()
    moment = _read(words, _DATE_FORMS)
    if moment is None:
        year_last = re.fullmatch(r"\d\d? +\d\d? +\d+", words)
        cause = "does not start with a four-digit year" if year_last else "is not a date on the calendar"
        raise ValueError(f"{shown(value)} {cause}; write year, month and day, such as 2027-03-31.")
    if moment.year not in YEARS:
        raise ValueError(f"{shown(value)} is out of range; give a year from {YEARS[0]} to {YEARS[-1]}.")
    return moment.date()


def _time_of_day(value: object) -> time:
    moment = _read("".join(str(value).split()), _TIME_FORMS)
    if moment is None:
        raise ValueError(f'{shown(value)} is not a time of day; write hours and minutes, such as "09:00".')
    return moment.time()


@cache
def _zones() -> dict[str, str]:
    # Some systems list `localtime`, which would mean another zone on the next machine.
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def _zone_name(text: str) -> str:
    typed = text.strip().replace(" ", "_").lower()
    if typed in _zones():
        return _zones()[typed]
    # Only places are suggested: PST looks like MST, and GMT+2 like Etc/GMT+2, four hours from it.
    places = {key: name for key, name in _zones().items() if "/" in key and not key.startswith("etc/")}
    places |= {key.rpartition("/")[2]: name for key, name in places.items()}
    example = places.get(nearest(typed, places) or "", "Europe/Berlin")
    raise ValueError(f"{shown(text)} is not a time zone; use an IANA name, such as {example}.")


Day = Annotated[date, BeforeValidator(_date)]
TimeOfDay = Annotated[
    time,
    BeforeValidator(_time_of_day),
    PlainSerializer(lambda at: f"{at:%H:%M}", return_type=str, when_used="json"),
]
ZoneName = Annotated[str, AfterValidator(_zone_name)]
