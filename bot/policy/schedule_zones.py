"""Offers to read a schedule in the time zone that its job keeps, and withdraws that once it is untrue."""

import secrets
from collections import defaultdict
from collections.abc import Sequence

from bot.alarms.survey import ZONE_CARD, Shift, Survey
from bot.decisions.lifecycle import withdraw
from bot.lib import clock, phrases
from bot.policy.permissions import needs_of
from bot.policy.proposals import Proposal, propose
from bot.spec.actions import SetScheduleZone
from storage.tables import Author, DecisionState

LEAVE_IT = "Leave the schedule"
LEFT = (
    "The schedule is unchanged, and I will not ask about this time zone again. While runs keep to it, "
    "I expect them at those times, and raise an alarm only if one is missing."
)


def offer_zones(survey: Survey) -> None:
    tx, workflow = survey.tx, survey.workflow
    shifted = {(route, shift.zone) for route, shift in survey.shifts.items()}
    asked: set[tuple[str, str]] = set()
    for decision, action in survey.zone_cards:
        offered = {(route, action.zone) for route in action.routes}
        if decision.state is DecisionState.OPEN and not offered <= shifted:
            withdraw(tx, workflow, decision, _why_withdrawn(survey, action))
        else:
            asked |= offered
    by_zone = defaultdict(list)
    for route, zone in sorted(shifted - asked):
        by_zone[zone].append(route)
    for zone, routes in by_zone.items():
        action = SetScheduleZone(routes=routes, zone=zone)
        why = _evidence(routes, survey.shifts[routes[0]])
        key = ZONE_CARD + secrets.token_hex(8)
        needs = needs_of(tx, workflow, action)
        propose(tx, workflow, Proposal(action, needs, Author.RULE, why, at_once=True, key=key, no=LEAVE_IT))


def _why_withdrawn(survey: Survey, action: SetScheduleZone) -> str:
    if any(survey.shifts[route].zone != action.zone for route in action.routes if route in survey.shifts):
        return "Its runs have moved to other times."
    return "Its runs and its schedule are no longer that far apart."


def _evidence(routes: Sequence[str], shift: Shift) -> str:
    hours = phrases.amount(abs(shift.late_by) / clock.HOUR, "hours")
    off = f"{hours} {'late' if shift.late_by.total_seconds() > 0 else 'early'}"
    which = phrases.listed([route or "the workflow" for route in routes])
    return (
        f"Runs of {which} keep arriving {off}, which is on time in {shift.zone}. "
        "Meanwhile I expect them at those times, and still raise an alarm if one is missing."
    )
