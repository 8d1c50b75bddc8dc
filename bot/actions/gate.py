"""The gate. Every action passes here as it is carried out, against the settings of that moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sqlmodel import Session, col, select

from bot.actions import builder_tasks
from bot.actions.execute import Authorization, carry_out
from bot.lib import clock
from bot.messages.outbox import Address
from bot.policy.holds import require_free
from bot.policy.permissions import OWNERS_ALONE, Need, joint, needs_of, unmet
from bot.policy.proposals import Proposal, ask_review_first, propose
from bot.policy.requesters import behind_answers, tell_owner
from bot.runs import launches, plan_review
from bot.spec.actions import Action, EditPlan, Fix, StartRun
from bot.spec.bodies import cleaned
from bot.spec.plan import takes_a_draft
from bot.spec.source_steps import sources_of
from bot.workflows.queries import spec_of
from pulse.errors import NotAllowed
from storage.queries import count
from storage.tables import Author, Authority, BuilderTaskKind, Decision, Launch, Workflow

EXTRA_RUNS_A_DAY = 5


class Restriction(Enum):
    """What a turn may do, where that is less than the owner's settings allow."""

    NONE = auto()
    # QA after a failed run, or a shared goal's request: anything beyond a run becomes a card.
    RUNS_ONLY = auto()
    HELD = auto()


@dataclass(frozen=True)
class Actor:
    """Who attempts an action: Pulse, unless `person` is set. Talking to Pulse makes nobody the actor."""

    person: str | None = None
    restriction: Restriction = Restriction.NONE
    # Who is told how a run went.
    conversation_id: int | None = None
    address: Address | None = None
    # Whose idea it is, and the work that waits for it.
    author: Author = Author.PULSE
    blocks: str | None = None
    # The people at whose word the agent is acting.
    prompted_by: Sequence[str] = ()
    # The metric whose first source the agent has just tried, within what the operator allows.
    tried: str | None = None


def attempt(tx: Session, workflow: Workflow, action: Action, actor: Actor, why: str | None) -> Decision | str:
    """Carries an action out and says so, or gives the decision that it has become."""
    if actor.restriction is Restriction.HELD:
        raise NotAllowed("Nothing may be run, sent or changed in this turn.")
    if workflow.paused_at and not actor.person:
        raise NotAllowed("Nothing may be run, sent or changed while the goal is paused.")
    if (
        isinstance(action, EditPlan)
        and not actor.person
        and _changed_sources(workflow, action) - {actor.tried}
    ):
        raise NotAllowed("Only a person can set, change or remove a metric’s source; ask the owner.")
    if isinstance(action, StartRun):
        _require_fitting_draft(workflow, action)
        # Asking would be no use: a click could not start it either.
        require_free(workflow)
        launches.require_not_under_way(tx, workflow, action.name)
    missing = _missing(tx, workflow, action, actor)
    requesters = _requesters(tx, workflow, actor)
    by_owner = actor.person == workflow.owner
    if (by_owner and not joint(tx, missing)) or not missing:
        if actor.person and isinstance(action, StartRun) and _review_is_owed(tx, workflow, action):
            owner_only = bool(missing & OWNERS_ALONE)
            return ask_review_first(tx, workflow, action, actor.person, owner_only=owner_only)
        authority = Authority.OWNER if by_owner else Authority.AUTONOMY
        # A card masks its own columns, but the log does not.
        why = why and cleaned(why)
        authorization = Authorization(
            authority, actor.person, why, None, actor.conversation_id, actor.address, actor.author
        )
        done = carry_out(tx, workflow, action, authorization)
        for user_id in requesters:
            tell_owner(tx, workflow, action, user_id, done)
        return done
    # Neither someone who waits for a reply, nor work that is on hold, should wait for the daily message.
    at_once = actor.address is not None or (isinstance(action, Fix) and bool(workflow.held_at))
    author = Author.PERSON if actor.person else actor.author
    may_stand = actor.restriction is Restriction.NONE
    proposal = Proposal(action, missing, author, why, actor.blocks, may_stand, at_once, requesters)
    return propose(tx, workflow, replace(proposal, owner_agrees=by_owner))


def _changed_sources(workflow: Workflow, edit: EditPlan) -> set[str]:
    """The metrics whose source is set, changed or removed."""
    spec = spec_of(workflow)
    before, after = sources_of(spec), sources_of(edit.after.within(spec))
    return {name for name in before | after if before.get(name) != after.get(name)}


def _require_fitting_draft(workflow: Workflow, action: StartRun) -> None:
    takes_one = takes_a_draft(spec_of(workflow), action.name)
    if takes_one and not action.draft:
        raise NotAllowed(f"{action.name} publishes a draft, so it starts only when one is approved.")
    if action.draft and not takes_one:
        mend = "the operator gives the step `draft: true` in workflow.yml"
        raise NotAllowed(f"{action.name} would not be handed the draft; for that, {mend}.")


def _requesters(tx: Session, workflow: Workflow, actor: Actor) -> list[str]:
    """Whoever acts, or else those for whom the agent acts."""
    if actor.person:
        return [actor.person]
    waiting = actor.address.user_id if actor.address else None
    answered = behind_answers(tx, workflow) if actor.conversation_id else []
    return sorted(filter(None, {waiting, *actor.prompted_by, *answered}))


def _missing(tx: Session, workflow: Workflow, action: Action, actor: Actor) -> set[Need]:
    needs = needs_of(tx, workflow, action)
    missing = unmet(tx, workflow, needs)
    if actor.restriction is Restriction.RUNS_ONLY:
        missing |= needs - {Need.RUN}
    if _is_one_too_many(tx, workflow, action, actor):
        missing.add(Need.OFTEN)
    return missing


def _review_is_owed(tx: Session, workflow: Workflow, action: StartRun) -> bool:
    return action.name in spec_of(workflow).routes and plan_review.is_owed(tx, workflow)


def _is_one_too_many(tx: Session, workflow: Workflow, action: Action, actor: Actor) -> bool:
    """Holds the agent to its daily limits. The end of a run or a fix wakes it, so it could go on for ever."""
    if isinstance(action, Fix):
        return builder_tasks.is_at_daily_limit(tx, workflow, BuilderTaskKind.FIX)
    if actor.person or not isinstance(action, StartRun):
        return False
    recent = select(Launch.id).where(Launch.workflow_id == workflow.id, Launch.at > clock.now() - clock.DAY)
    extra = recent.where(col(Launch.conversation_id).is_not(None), col(Launch.builder_task_id).is_(None))
    return count(tx, extra) >= EXTRA_RUNS_A_DAY
