"""Expected schedules as lines of text, for a form: `nightly: 0 3 * * *`."""

import re
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ValidationError

from bot.lib.validation import explain, shown
from bot.spec import ScheduleSpec, WorkflowSpec
from bot.spec.plan import own_schedules
from bot.spec.schedules import read_times, with_times
from bot.spec.workflow import MOST_SCHEDULES
from pulse.errors import Refusal

FIELD = "schedules"


def expected(spec: WorkflowSpec) -> list[ScheduleSpec]:
    """The schedules that something other than Pulse starts."""
    own = own_schedules(spec)
    return [each for each in spec.schedules if each not in own]


def write_lines(spec: WorkflowSpec) -> str:
    return "\n".join(map(_line, expected(spec)))


def read_lines(typed: str, spec: WorkflowSpec) -> list[ScheduleSpec]:
    """All its schedules, with these as the expected ones. What a line cannot say, such as a grace, stays."""
    if typed.strip() == write_lines(spec):
        return spec.schedules
    own, former = own_schedules(spec), expected(spec)
    only_started = {each.route for each in own} - {each.route for each in former}
    wanted: dict[str, ScheduleSpec] = {}
    for number, line in enumerate(map(str.strip, typed.splitlines()), start=1):
        if not line or line.startswith("#"):
            continue
        try:
            schedule = _read(line)
            if schedule.route in only_started:
                raise Refusal(f"I start {schedule.route} myself; change its schedule in workflow.yml.")
            if _line(schedule) in wanted:
                raise Refusal("an earlier line says the same; remove one.")
        except Refusal as refusal:
            raise Refusal(f"Line {number}: {refusal}", field=FIELD) from None
        wanted[_line(schedule)] = schedule
    if len(own) + len(wanted) > MOST_SCHEDULES:
        raise Refusal(f"A workflow has at most {MOST_SCHEDULES} schedules; split it in two.", field=FIELD)
    unchanged = {_line(each): each for each in former}
    replaced = [each for line, each in unchanged.items() if line not in wanted]
    return own + [unchanged.get(line) or _in_place_of(replaced, each) for line, each in wanted.items()]


def _in_place_of(replaced: list[ScheduleSpec], schedule: ScheduleSpec) -> ScheduleSpec:
    """Gives a schedule the other settings of the one that its route had, and takes that off the list."""
    if not (before := next((each for each in replaced if each.route == schedule.route), None)):
        return schedule
    replaced.remove(before)
    return _checked(with_times(before, schedule.expression))


def _line(schedule: ScheduleSpec) -> str:
    return f"{schedule.route}: {schedule.expression}" if schedule.route else schedule.expression


def _read(line: str) -> ScheduleSpec:
    """Reads a line. Its colon may be left out, and so may its route, for runs that name none."""
    first, _, rest = " ".join(line.split()).partition(" ")
    if not first.endswith(":"):
        if first.lower() == "every" or not first[0].isalpha():
            return _schedule("", line)
        # An OnCalendar may begin with a word too, as in "Mon 09:00".
        with suppress(Refusal):
            return _schedule("", line)
    route = first.removesuffix(":")
    if not rest:
        raise Refusal(f"{shown(route)} has no schedule; add one, such as 0 3 * * * or every 5m.")
    return _schedule(route, rest)


def _schedule(route: str, typed: str) -> ScheduleSpec:
    times = read_times(re.sub(r"(?i)^oncalendar ?[:=]", "", typed).strip(" `\"'“”"))
    return _checked({"route": route, "external": True} | times)


def _checked(fields: Mapping[str, object]) -> ScheduleSpec:
    try:
        return ScheduleSpec.model_validate(fields)
    except ValidationError as error:
        refusal = explain(error, ScheduleSpec)
        raise Refusal(str(refusal).removeprefix(f"{refusal.field}: ")) from None
