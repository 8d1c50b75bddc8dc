"""What goals know of each other: a shared goal's members, and the resources that several name."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.spec import WorkflowSpec
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import has_model
from bot.workflows import log
from bot.workflows.access import Role, role
from bot.workflows.queries import by_urgency, seen_by, spec_of
from pulse.errors import Conflict, NotAllowed, NotFound, Refusal
from storage.queries import count
from storage.tables import Conversation, Status, TurnKind, Wakeup, Workflow

REQUESTS_A_DAY = 5


def members(tx: Session, shared: Workflow) -> Sequence[Workflow]:
    """A shared goal's members. Naming a goal grants nothing, so a private one is left out."""
    if not (slugs := spec_of(shared).members):
        return []
    return tx.exec(by_urgency(seen_by(None).where(col(Workflow.slug).in_(slugs)))).all()


def all_members(tx: Session, shared: Workflow) -> list[Workflow]:
    """Its members, and theirs."""
    found = {shared.id: shared}
    for goal in (queue := [shared]):
        new = [each for each in members(tx, goal) if each.id not in found]
        found |= {each.id: each for each in new}
        queue += new
    return list(found.values())[1:]


def worst(goals: Sequence[Workflow]) -> Workflow | None:
    """The one whose status is worst. A paused goal has none, and one with no metric only its alarms."""

    def status(goal: Workflow) -> Status:
        if spec_of(goal).primary:
            return goal.status
        return Status.OFF_TRACK if goal.open_alarms else Status.ON_TRACK

    def rank(goal: Workflow) -> tuple[int, bool]:
        return list(Status).index(status(goal)), not spec_of(goal).primary

    return min((each for each in goals if not each.paused_at), key=rank, default=None)


def open_to_the_model(tx: Session, shared: Workflow) -> list[Workflow]:
    return [each for each in members(tx, shared) if spec_of(each).model]


def is_steered(tx: Session, shared: Workflow, member: Workflow) -> bool:
    """Whether the shared goal's owner could read and ask that member in person."""
    return role(person(tx, shared.owner), member) >= Role.COLLABORATOR


def steered_member(tx: Session, shared: Workflow, slug: str) -> Workflow:
    known = {each.slug: each for each in open_to_the_model(tx, shared)}
    if not (member := known.get(slug.lower())):
        these = f"its members are {phrases.listed(list(known))}" if known else "it has none that you may read"
        raise NotFound(f"{shown(slug)} is not a member of this goal; {these}.")
    if not is_steered(tx, shared, member):
        raise NotAllowed("Your owner does not steer that goal, so you have only its status; ask the owner.")
    return member


def ask_member(
    tx: Session, shared: Workflow, slug: str, text: str, asker_id: int, address: Address | None
) -> None:
    """Passes a request to a member's own Pulse. Anything beyond a run becomes a card for its owner."""
    member = steered_member(tx, shared, slug)
    if shared.paused_at:
        raise NotAllowed("No member is asked anything while the goal is paused.")
    if member.paused_at or not has_model(tx, member):
        raise Conflict(f"{member.name} is paused, or has no model just now, so it cannot be asked.")
    asked = select(Wakeup.id).where(Wakeup.workflow_id == member.id, Wakeup.kind == TurnKind.REQUEST)
    if count(tx, asked.where(Wakeup.at > clock.now() - clock.DAY)) >= REQUESTS_A_DAY:
        raise Refusal(f"{member.name} has had {REQUESTS_A_DAY} requests in the last day, which is its limit.")
    # The member's people do not learn a private goal's name.
    who = "A shared goal" if shared.private else f"The shared goal {agent_queue.quoted(shared.name)}"
    request = f"{who} asks: {agent_queue.quoted(text, 1_500)}"
    conversation = agent_queue.goal_conversation(tx, member)
    agent_queue.wake(
        tx, conversation, TurnKind.REQUEST, request, about=asker_id, reply_to=address and address.stored
    )


def answer_shared_goal(tx: Session, member: Workflow, request: Wakeup, words: str) -> None:
    asker = tx.get(Conversation, request.about)
    shared = tx.get(Workflow, asker.workflow_id) if asker else None
    if shared is None or shared.paused_at or shared.archived_at:
        return
    # The member may have turned private, or changed hands, while it thought.
    if member in open_to_the_model(tx, shared) and is_steered(tx, shared, member):
        text = f"The Pulse of {agent_queue.quoted(member.name)} answers: {agent_queue.quoted(words, 2_000)}"
        plain = f"{member.name} answers: {phrases.one_line(words, 400)}"
        agent_queue.reply_came(tx, shared, request.about, text, plain, request.reply_to)


def neighbours(tx: Session, workflow: Workflow) -> dict[str, list[Workflow]]:
    """For each resource of its own, the other goals that name it and are not private."""
    if not (resources := spec_of(workflow).resources):
        return {}
    names_any = col(Workflow.spec).contains('"resources":["')
    others = tx.exec(
        seen_by(None).where(Workflow.id != workflow.id, names_any).order_by(col(Workflow.name))
    ).all()
    using = {resource: [each for each in others if _names(spec_of(each), resource)] for resource in resources}
    return {resource: goals for resource, goals in using.items() if goals}


def notice_new_neighbours(tx: Session, workflow: Workflow, before: WorkflowSpec | None) -> None:
    """Tells each side, once, when two goals begin to share a resource."""
    for resource, others in neighbours(tx, workflow).items():
        had_it = before is not None and _names(before, resource)
        if not had_it:
            log.tell_daily(tx, workflow, also_used(resource, others))
        if not workflow.private and not (had_it and before and not before.private):
            for other in others:
                log.tell_daily(
                    tx, other, also_used(resource, [workflow]), quiet=other.owner == workflow.owner
                )


def also_used(resource: str, others: Sequence[Workflow]) -> str:
    names = [each.name for each in others[:5]] + [f"{len(others) - 5} more"] * (len(others) > 5)
    return f"“{phrases.one_line(resource, 80)}” is also used by {phrases.listed(names)}."


def _names(spec: WorkflowSpec, resource: str) -> bool:
    return resource.casefold() in (each.casefold() for each in spec.resources)
