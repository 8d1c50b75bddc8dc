"""Finds the jobs that keep their schedule by another time zone's clock, so that they are expected then."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, select
from sqlmodel import col

from bot.alarms.survey import RUNS_COMPARED, Shift, Survey, facts_of
from bot.lib import clock
from bot.messages.people import person
from bot.spec import ScheduleSpec
from bot.spec.plan import own_schedules
from storage.queries import rows
from storage.tables import AlarmKind, Run

# Where several fit as many runs, the first is named. Those with daylight saving come before their like.
WELL_KNOWN = (
    *("Europe/London", "Europe/Berlin", "America/New_York", "America/Los_Angeles", "America/Chicago"),
    *("Asia/Kolkata", "Asia/Singapore", "Asia/Tokyo", "Australia/Sydney", "America/Denver"),
    *("America/Sao_Paulo", "Europe/Athens", "Europe/Moscow", "Asia/Dubai", "Asia/Karachi", "Asia/Dhaka"),
    *("Asia/Bangkok", "Pacific/Auckland", "America/Halifax", "America/Anchorage", "Pacific/Honolulu"),
    *("Africa/Lagos", "Africa/Johannesburg", "America/Mexico_City", "America/Bogota", "America/Phoenix"),
    *("Australia/Brisbane", "Australia/Adelaide", "Australia/Darwin", "America/St_Johns", "Asia/Tehran"),
    *("Asia/Kabul", "Asia/Kathmandu", "Asia/Yangon", "Atlantic/Azores", "America/Noronha"),
    *("Pacific/Noumea", "Pacific/Fiji", "Pacific/Tongatapu", "Pacific/Pago_Pago"),
)
# How late a run may be and still show a zone. Zones lie as little as a quarter of an hour apart.
PROMPT = 9 * clock.MINUTE
# The same for a zone that is likely anyway: a queue delays a start, and some jobs report only their end.
TARDY = 45 * clock.MINUTE
RUNS_NEEDED = 3
RUNS_NEEDED_IF_LIKELY = 2

_STARTS = (
    select(col(Run.started_at))
    .where(col(Run.workflow_id) == bindparam("workflow"), col(Run.route).in_(bindparam("routes")))
    .order_by(col(Run.started_at).desc())
    .limit(RUNS_COMPARED)
)


@dataclass(frozen=True)
class _Job:
    """A route's schedules, and its last starts, newest first."""

    schedules: Sequence[ScheduleSpec]
    goals_zone: str
    starts: Sequence[datetime]

    def due(self, start: datetime, zone: str | None) -> datetime:
        """The time that a start was for: in that zone, or with none as the schedules stand."""
        return max(
            (each.in_zone(zone) if zone else each).last_occurrence(start + clock.SKEW, self.goals_zone)
            for each in self.schedules
        )

    def is_off(self, start: datetime) -> bool:
        return start - self.due(start, None) > min(self.grace, TARDY)

    @property
    def grace(self) -> timedelta:
        return max(each.grace for each in self.schedules)

    def verdicts(self, zone: str, within: timedelta) -> Iterator[datetime | None]:
        """The time in that zone which each run kept, or None. Ends at a run that kept the schedule itself."""
        for start in self.starts:
            there, here = self.due(start, zone), self.due(start, None)
            if here > there and not self.is_off(start):
                return
            if start - there > min(self.grace, within):
                yield None
            # A time that is due by both clocks shows neither.
            elif there != here:
                yield there

    def in_a_row(self, zone: str, within: timedelta) -> int:
        kept = set()
        for due in self.verdicts(zone, within):
            if due is None:
                break
            kept.add(due)
        return len(kept)

    def shift_to(self, zone: str) -> Shift | None:
        """The shift, if it has kept that zone's time since it last kept its own. Extra runs do not matter."""
        if not (due := next(filter(None, self.verdicts(zone, TARDY)), None)):
            return None
        return Shift(
            zone, _offset(self.schedules[0].zone(self.goals_zone), due) - _offset(ZoneInfo(zone), due)
        )


def survey_shifts(survey: Survey) -> None:
    """Fills `survey.shifts`. Runs are read only for a goal with such a card, or after a late arrival."""
    arrived = [
        route for kind, route in survey.open if kind is AlarmKind.NO_RUN and _has_arrived(survey, route)
    ]
    if not (arrived or survey.zone_cards):
        return
    own = own_schedules(survey.spec)
    # A period is the same in every zone.
    periods = [each for each in survey.spec.schedules if each.every]
    watched = {each.route for each in survey.spec.schedules} - {each.route for each in (*own, *periods)}
    for card in survey.zone_cards:
        for route in watched.intersection(card.action.routes):
            is_applied = all(each.stated_zone == card.action.zone for each in survey.spec.schedules_of(route))
            if not is_applied and (shift := _job(survey, route).shift_to(card.action.zone)):
                survey.shifts[route] = shift
    for route in sorted(watched.intersection(arrived)):
        zone, known = _likely_zone(survey, _job(survey, route)), survey.shifts.get(route)
        if zone and not (known and _are_level(zone, known.zone)):
            _shift_all(survey, zone, {route} | (watched - survey.shifts.keys()))


def as_it_arrives(survey: Survey, schedule: ScheduleSpec) -> ScheduleSpec:
    shift = survey.shifts.get(schedule.route)
    return schedule.in_zone(shift.zone) if shift else schedule


def routes_meeting(survey: Survey, scheduled: str) -> list[str]:
    """The routes whose runs meet a schedule. One that names no route takes any that no other claims."""
    if scheduled:
        return [scheduled] if scheduled in survey.routes else []
    claimed = {each.route for each in survey.spec.schedules} - {""}
    return [route for route in survey.routes if route not in claimed]


def _has_arrived(survey: Survey, route: str) -> bool:
    heard = max((survey.routes[each].heard_at for each in routes_meeting(survey, route)), default=None)
    return heard is not None and heard != facts_of(survey.open[AlarmKind.NO_RUN, route]).since


def _job(survey: Survey, route: str) -> _Job:
    found = rows(survey.tx, _STARTS, workflow=survey.workflow.id, routes=routes_meeting(survey, route))
    return _Job(survey.spec.schedules_of(route), survey.workflow.timezone, [start for (start,) in found])


def _likely_zone(survey: Survey, job: _Job) -> str | None:
    """The zone that fits the most runs in a row, which tells London from UTC once the clocks have changed."""
    # Most alarms end with a run that is on time, or late for once. Trying every zone on those would be slow.
    if not any(map(job.is_off, job.starts[:2])) or sum(map(job.is_off, job.starts)) < RUNS_NEEDED_IF_LIKELY:
        return None
    fits = {}
    for zone in ("UTC", person(survey.tx, survey.workflow.owner).timezone, survey.workflow.timezone):
        runs = job.in_a_row(zone, TARDY)
        if runs >= RUNS_NEEDED or job.in_a_row(zone, PROMPT) >= RUNS_NEEDED_IF_LIKELY:
            fits[zone] = runs
    for zone in WELL_KNOWN:
        if zone not in fits and (runs := job.in_a_row(zone, PROMPT)) >= RUNS_NEEDED:
            fits[zone] = runs
    return max(fits, key=fits.__getitem__, default=None)


def _shift_all(survey: Survey, zone: str, routes: Collection[str]) -> None:
    """One crontab holds many jobs, so one run is enough to take another route along, on the same card."""
    for route in routes:
        job = _job(survey, route)
        if job.in_a_row(zone, TARDY) and (shift := job.shift_to(zone)):
            survey.shifts[route] = shift
            if alarm := survey.open.get((AlarmKind.NO_RUN, route)):
                alarm.dropped = f"its runs seem to go by the time in {zone}"


def _are_level(zone: str, other: str) -> bool:
    return _offset(ZoneInfo(zone), clock.now()) == _offset(ZoneInfo(other), clock.now())


def _offset(zone: ZoneInfo, at: datetime) -> timedelta:
    return at.astimezone(zone).utcoffset() or timedelta(0)
