"""Who may answer a decision, who gets its card, and when enough of them have agreed."""

import re
from collections.abc import Sequence

from bot.decisions.models import (
    OWN,
    Agreement,
    Option,
    actions_of,
    agreements_of,
    is_joint,
    is_requester,
    most_needed,
    needed_for,
    options_of,
    recommendation_of,
)
from bot.lib import phrases
from bot.spec.actions import SetDirection, SetSoul, SetTarget
from bot.workflows.access import Role, require
from bot.workflows.queries import spec_of
from pulse.errors import PERSON, NotAllowed
from storage.tables import Decision, Person, Workflow

_NO = re.compile(r"(?i)(no|not now|not yet|hold|wait|skip|stop|cancel|reject|refuse|decline|deny|discard)\W*")


def steering(workflow: Workflow) -> list[str]:
    return list(dict.fromkeys([workflow.owner, *spec_of(workflow).collaborators]))


def seats(workflow: Workflow, decision: Decision) -> list[str]:
    """Those whose word counts. The owner's does if nobody named is left."""
    if decision.owner_only and not is_joint(decision):
        return [workflow.owner]
    named = [*(decision.approvers or steering(workflow)), *[workflow.owner] * decision.owner_only]
    return [each for each in steering(workflow) if each in named] or [workflow.owner]


def speaks_for_owner(workflow: Workflow, decision: Decision, user_id: str) -> bool:
    """A stand-in does, but not on the goal itself, and on spending only if the owner has said so."""
    if user_id != workflow.stand_in:
        return user_id == workflow.owner
    on_the_goal = any(isinstance(each, SetSoul | SetTarget | SetDirection) for each in actions_of(decision))
    return not on_the_goal and (workflow.stand_in_spends or not decision.spends)


def seat_of(workflow: Workflow, decision: Decision, user_id: str) -> str | None:
    """A stand-in takes the owner's seat unless they have their own, so that nobody counts twice."""
    if user_id in (every := seats(workflow, decision)):
        return user_id
    return (
        workflow.owner if workflow.owner in every and speaks_for_owner(workflow, decision, user_id) else None
    )


def require_approver(workflow: Workflow, decision: Decision, who: Person, doing: str) -> None:
    require(who, workflow, Role.COLLABORATOR, doing)
    if seat_of(workflow, decision, who.id):
        return
    able = who_can_answer(workflow, decision)
    whose = (
        "its approvers" if decision.approvers and not decision.owner_only else f"the owner of {workflow.name}"
    )
    raise NotAllowed(
        f"Only {whose} can {doing}; ask {phrases.listed([PERSON] * len(able), 'or')}.", people=able
    )


def who_can_answer(workflow: Workflow, decision: Decision) -> list[str]:
    """Whoever is on duty comes first. An owner who is away is left in peace unless they are needed."""
    able = [
        each
        for each in dict.fromkeys([workflow.on_duty, *spec_of(workflow).collaborators, workflow.owner])
        if seat_of(workflow, decision, each)
        and not (decision.asked_because and is_requester(workflow, decision, each))
    ]
    others = [each for each in able if each != workflow.owner]
    covered = not decision.owner_only or any(speaks_for_owner(workflow, decision, each) for each in others)
    if workflow.stand_in and covered and len(others) >= most_needed(decision):
        return others
    return able or [workflow.owner]


def yet_to_answer(workflow: Workflow, decision: Decision) -> list[str]:
    taken = {each.seat for each in agreements_of(decision)}
    return [
        each for each in who_can_answer(workflow, decision) if seat_of(workflow, decision, each) not in taken
    ]


def is_for_all(decision: Decision) -> bool:
    """Whether every approver gets the card at once. Otherwise the others get it only if it is left."""
    return bool(decision.approvers or decision.quorum) or is_joint(decision)


def is_enough(decision: Decision, option: Option, agreeing: Sequence[Agreement]) -> bool:
    has_the_owner = not decision.owner_only or any(each.for_owner for each in agreeing)
    return has_the_owner and len(agreeing) >= needed_for(decision, option)


def declines(decision: Decision, option: Option) -> bool:
    """Whether choosing it can only mean no. Such a choice needs nobody's agreement to approve nothing."""
    if decision.asker in OWN and actions_of(decision):
        return option.action is None
    advice = recommendation_of(decision)
    is_proposed = option == options_of(decision)[0] and not (
        advice and advice.option not in (None, option.label)
    )
    return not is_proposed and _NO.fullmatch(option.label) is not None


def drop_lapsed(workflow: Workflow, decision: Decision) -> None:
    """Drops the agreement of whoever is no longer an approver."""
    every = seats(workflow, decision)
    decision.agreements = [
        each.model_dump() for each in agreements_of(decision) if each.seat in every
    ] or None
