"""A schedule: when a route runs, as a cron line, a period or one of systemd's calendar events."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from bot.lib import calendar_events, clock, cron, phrases
from bot.lib.durations import Duration, format_duration
from bot.lib.validation import as_validator
from bot.lib.validation_errors import FieldError
from bot.spec.names import Name
from bot.spec.times import ZoneName
from bot.spec.values import ANY_CASE, BRACKETS_OPTIONAL, Section

WAYS = ("cron", "every", "oncalendar")
MOST_FAILURES_AWAITED = 100
SHORTEST_USUAL_GRACE = 5 * clock.MINUTE


def _at_least_a_minute(period: timedelta) -> timedelta:
    if period < clock.MINUTE:
        raise ValueError(f"{format_duration(period)} is too short a period; give 1m or more.")
    return period


def _is_unset(value: object) -> bool:
    return value is None


CronLine = Annotated[str, AfterValidator(as_validator(cron.check_cron))]
Every = Annotated[Duration, AfterValidator(_at_least_a_minute)]
CalendarEvent = Annotated[str, AfterValidator(as_validator(calendar_events.check_event))]
AfterRun = Annotated[Literal["backup", "publish", "notify"], ANY_CASE]
FailAfter = Annotated[int, Field(ge=1, le=MOST_FAILURES_AWAITED)]


class ScheduleSpec(Section):
    # A key that is unset shows in no dump or fingerprint, as before it existed.
    cron: CronLine | None = Field(default=None, exclude_if=_is_unset)
    every: Every | None = Field(default=None, repr=False, exclude_if=_is_unset)
    oncalendar: CalendarEvent | None = Field(default=None, repr=False, exclude_if=_is_unset)
    route: Name = ""
    external: bool = False
    grace: Duration = clock.HOUR
    fail_after: FailAfter | None = None
    after: Annotated[list[AfterRun], BRACKETS_OPTIONAL] = Field(default=[])
    timezone: ZoneName | None = Field(default=None, repr=False, exclude_if=_is_unset)

    @property
    def expression(self) -> str:
        """Its times as they are typed, which `read_times` reads back."""
        return self.cron or self.oncalendar or f"every {format_duration(self.every or clock.DAY)}"

    @property
    def usual_grace(self) -> timedelta:
        """The grace when none is stated: an hour, or one more period if that is shorter."""
        return min(clock.HOUR, max(self.every or clock.HOUR, SHORTEST_USUAL_GRACE))

    @property
    def stated_zone(self) -> str | None:
        return self.timezone or calendar_events.zone_named(self.oncalendar or "")

    @property
    def crontab(self) -> str | None:
        """A line for a crontab that keeps this schedule, if there is one."""
        if self.every:
            return cron.for_period(self.every)
        line = self.cron or calendar_events.as_cron(self._event)
        return line if self.cron or "L" not in (line or "") else None

    def zone(self, goals_zone: str) -> ZoneInfo:
        """The zone in which its times are read."""
        return ZoneInfo(self.stated_zone or goals_zone)

    def in_zone(self, zone: str) -> Self:
        return self.model_copy(update={"timezone": zone, "oncalendar": self._event or None})

    def in_words(self) -> str:
        if self.every:
            return f"every {phrases.exact_span(self.every).removeprefix('1 ')}"
        return cron.in_words(self.cron) if self.cron else calendar_events.in_words(self._event)

    def next_occurrence(self, after: datetime, goals_zone: str) -> datetime:
        """The first time strictly after `after`, in UTC. For a job that Pulse watches, see `counted_from`."""
        zone = self.zone(goals_zone)
        if self.every:
            return after.astimezone(UTC) + self.every - (after - self._origin(zone)) % self.every
        if self.cron:
            return cron.next_occurrence(self.cron, after, zone)
        return calendar_events.next_occurrence(self._event, after, zone)

    def last_occurrence(self, before: datetime, goals_zone: str) -> datetime:
        """The last time strictly before `before`, in UTC."""
        zone = self.zone(goals_zone)
        if self.every:
            return before.astimezone(UTC) - ((before - self._origin(zone)) % self.every or self.every)
        if self.cron:
            return cron.last_occurrence(self.cron, before, zone)
        return calendar_events.last_occurrence(self._event, before, zone)

    def counted_from(self, last_run: datetime) -> "ScheduleSpec":
        """As it holds for a job that Pulse only watches, whose period starts afresh with each run."""
        fields: dict[str, Any] = vars(self) | {"since": last_run}
        return _Counted.model_construct(**fields) if self.every else self

    @property
    def _event(self) -> str:
        return calendar_events.without_zone(self.oncalendar or "")

    def _origin(self, zone: ZoneInfo) -> datetime:
        """A Monday's midnight, so that Pulse starts runs at round times, and a restart moves none."""
        return datetime(2024, 1, 1, tzinfo=zone).astimezone(UTC)

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        check_one_way(self)
        if self.timezone and calendar_events.zone_named(self.oncalendar or ""):
            raise FieldError("oncalendar names a time zone already; remove one of the two.", "timezone")
        if self.every and "grace" not in self.model_fields_set:
            object.__setattr__(self, "grace", self.usual_grace)
        return self

    @model_serializer(mode="wrap")
    def _leave_out_usual_grace(self, write: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        """An hour is not the default for a short period, so there it must be written out."""
        written = write(self)
        if self.every and info.exclude_defaults:
            written.pop("grace", None)
            if self.grace != self.usual_grace:
                written["grace"] = format_duration(self.grace)
        return written


class _Counted(ScheduleSpec):
    since: datetime

    def _origin(self, zone: ZoneInfo) -> datetime:
        return self.since


def check_one_way(schedule: BaseModel) -> None:
    ways = [key for key in WAYS if getattr(schedule, key)]
    if not ways:
        raise FieldError('it does not say when it runs; add cron ("0 8 * * 1-5"), every (5m) or oncalendar.')
    if len(ways) > 1:
        raise FieldError(f"a schedule gives its times once; remove either {ways[0]} or {ways[1]}.", ways[1])


def read_times(typed: str) -> dict[str, str]:
    """The key and value of a schedule for what was typed: a cron line, "every 5m" or a calendar event."""
    text = " ".join(typed.split())
    if period := re.fullmatch(r"(?i)every:? (.+)|(\d+ ?[a-z]+(?: ?\d+ ?[a-z]+)*)", text):
        length = period[1] or period[2]
        return {"every": f"1 {length}" if length.isalpha() else length}
    # A calendar event has at most four parts, and a cron line that has lost one starts with its minute.
    is_cron = len(text.split()) > 4 or re.match(r"@|[\d*/,]+( |$)", text)
    return {"cron" if is_cron else "oncalendar": text}


def with_times(schedule: ScheduleSpec | None, typed: str) -> dict[str, Any]:
    """A schedule's settings with other times. A grace that was only the default follows them."""
    times = read_times(typed)
    kept = schedule.model_dump(mode="json", exclude=set(WAYS), exclude_defaults=True) if schedule else {}
    if calendar_events.zone_named(times.get("oncalendar", "")):
        kept.pop("timezone", None)
    elif schedule and schedule.stated_zone:
        kept["timezone"] = schedule.stated_zone
    return times | kept


def longest_gap(schedules: Sequence[ScheduleSpec], zone: ZoneInfo) -> timedelta:
    """The longest wait between runs that the schedules leave, taken together; zero if there are none."""
    gaps = [each.every for each in schedules if each.every]
    timetables = tuple(
        cron.timetable(each.cron) if each.cron else calendar_events.timetable(each._event)
        for each in schedules
        if not each.every
    )
    return min([*gaps, cron.longest_gap(timetables, zone)] if timetables else gaps, default=timedelta(0))
