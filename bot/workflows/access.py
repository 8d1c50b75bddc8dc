"""Who may see and do what. Every refusal says whom to ask."""

from enum import IntEnum

from bot.config.settings import Settings
from bot.messages.people import is_admin
from bot.workflows.queries import spec_of
from pulse.errors import PERSON, NotAllowed, NotFound
from storage.tables import Membership, Person, Workflow


class Role(IntEnum):
    NOBODY = 0
    MEMBER = 1
    COLLABORATOR = 2
    # While the owner is away.
    STAND_IN = 3
    OWNER = 4


def role(who: Person | None, workflow: Workflow) -> Role:
    """What a person is to a goal. `None` is whoever reads a channel."""
    if who and who.membership is not Membership.MEMBER:
        return Role.NOBODY
    if who and who.id == workflow.owner:
        return Role.OWNER
    if who and who.id == workflow.stand_in:
        return Role.STAND_IN
    if who and who.id in spec_of(workflow).collaborators:
        return Role.COLLABORATOR
    return Role.NOBODY if workflow.private else Role.MEMBER


def require(who: Person | None, workflow: Workflow, needed: Role, doing: str = "do that") -> None:
    has = role(who, workflow)
    if has is Role.NOBODY:
        raise NotFound("That goal is not open to you; `list` shows the ones that are.")
    if has < needed:
        allowed = "the owner and collaborators" if needed is Role.COLLABORATOR else "the owner"
        whom = workflow.owner if needed is Role.OWNER else workflow.on_duty
        raise NotAllowed(f"Only {allowed} of {workflow.name} can {doing}; ask {PERSON}.", people=[whom])


def require_member(who: Person) -> None:
    if who.membership is Membership.UNKNOWN:
        raise NotAllowed("Slack has not told me who you are yet; try again in a moment.")
    if who.membership is not Membership.MEMBER:
        raise NotAllowed("Pulse is for full members of this workspace; ask one of them, or an admin.")


def require_admin(who: Person, doing: str) -> None:
    if not is_admin(who):
        raise NotAllowed(f"Only admins can {doing}; ask a workspace admin, or whoever runs Pulse.")


def may_create(who: Person, settings: Settings) -> bool:
    return is_admin(who) or (settings.pulse_create == "members" and who.membership is Membership.MEMBER)


def require_creator(who: Person, settings: Settings) -> None:
    if not may_create(who, settings):
        require_admin(who, "make a goal")
