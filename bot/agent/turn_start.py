"""Begins a turn: takes the wake-ups that belong together, and says the task, the time and the permissions."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from bot.actions import inquiry_answers
from bot.actions.gate import Restriction
from bot.agent import generations, reviews, tools, transcript
from bot.agent.tools.tool import WORKING
from bot.agent.turn_context import TurnContext
from bot.lib import clock, phrases
from bot.memory import reflection
from bot.messages import outbox
from bot.messages.people import person
from bot.messages.views import Say
from bot.runs import launches, plan_review
from bot.wakeups import agent_queue, prompt_files
from bot.workflows.access import Role, role
from bot.workflows.queries import spec_of
from storage.queries import first, insert
from storage.tables import (
    Conversation,
    Decision,
    DecisionState,
    Inquiry,
    Message,
    PlanReview,
    Review,
    Run,
    Turn,
    TurnKind,
    Via,
    Wakeup,
    Workflow,
)

MERGED = (TurnKind.TALK, TurnKind.NEWS, TurnKind.CHECK, TurnKind.QA)
MOST_MERGED = 10
LONGEST_MESSAGE = 12_000
MESSAGES_AT_HAND_OVER = 30
OTHER_LINE_BREAKS = str.maketrans(dict.fromkeys("\x85\u2028\u2029", " "))
DROPPED_BY_A_PAUSE = (TurnKind.NEWS, TurnKind.CHECK, TurnKind.FAILED_RUN, TurnKind.REFLECTION)
OWED = {
    TurnKind.CHECK: ["verdict"],
    TurnKind.INQUIRY: ["answer"],
    TurnKind.PLAN_REVIEW: ["verdict"],
    TurnKind.EVALUATION: ["outcome"],
    TurnKind.REVIEW_GATE: ["list of modules"],
    TurnKind.REVIEW_DASHBOARD: ["dashboard"],
    TurnKind.REVIEW_FINALIZE: ["next date"],
}


def begin_turn(tx: Session, conversation: Conversation) -> Turn | None:
    workflow = tx.get_one(Workflow, conversation.workflow_id)
    if generations.is_over(conversation) and transcript.is_empty(tx, conversation):
        generations.start_next(tx, workflow, conversation, None)
    handing_over = generations.is_over(conversation)
    wakeups = [] if handing_over else _next_wakes(tx, workflow, conversation)
    if not (handing_over or wakeups):
        return None
    kind = wakeups[0].kind if wakeups else TurnKind.HAND_OVER
    turn = insert(
        tx, Turn(workflow_id=workflow.id, conversation_id=conversation.id, kind=kind, began_at=clock.now())
    )
    for wakeup in wakeups:
        wakeup.turn_id = turn.id
    context = TurnContext(tx, workflow, conversation, turn)
    turn.owed = _owed(context)
    conversation.frame = conversation.frame or generations.frame(conversation.purpose)
    transcript.say(tx, turn, _opening(context))
    return turn


def _owed(context: TurnContext) -> list[str]:
    if context.turn.kind is TurnKind.REFLECTION:
        return list(reflection.stores_due(context.workflow, context.wakeups[0]))
    return (
        reviews.of(context).modules
        if context.turn.kind is TurnKind.REVIEW_WORK
        else OWED.get(context.turn.kind, [])
    )


def _next_wakes(tx: Session, workflow: Workflow, conversation: Conversation) -> list[Wakeup]:
    wakeups = []
    for wakeup in agent_queue.waiting(tx, conversation):
        if _overtaken(tx, workflow, wakeup):
            tx.delete(wakeup)
        else:
            wakeups.append(wakeup)
    if not wakeups or (wakeups[0].kind is TurnKind.QA and _is_running(tx, workflow)):
        return []
    alike = [each for each in wakeups if (each.kind, each.address) == (wakeups[0].kind, wakeups[0].address)]
    return alike[: MOST_MERGED if wakeups[0].kind in MERGED else 1]


def _is_running(tx: Session, workflow: Workflow) -> bool:
    """A run that started elsewhere counts until it is taken to be stuck."""
    since = clock.now() - (spec_of(workflow).stuck_after or clock.HOUR)
    unended = select(Run.id).where(
        Run.workflow_id == workflow.id, Run.started_at > since, col(Run.ended_at).is_(None)
    )
    return bool(launches.unfinished(tx, workflow) or first(tx, unended))


def _overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
    """While it waited, its writer left, the goal was paused, its question was answered or it grew old."""
    if wakeup.person and role(person(tx, wakeup.person), workflow) < Role.COLLABORATOR:
        if placeholder := tx.get(Message, wakeup.placeholder_id) if wakeup.placeholder_id else None:
            placeholder.view = Say(
                text="You no longer steer that goal, so I have not acted on this."
            ).model_dump_json()
            outbox.redraw(tx, placeholder, news=True)
        return True
    if wakeup.kind is TurnKind.FAILED_RUN and clock.now() - wakeup.at > clock.DAY:
        return True
    if wakeup.kind is TurnKind.REFLECTION and not reflection.stores_due(workflow, wakeup):
        return True
    if wakeup.kind is TurnKind.INQUIRY:
        return inquiry_answers.is_overtaken(tx, tx.get_one(Inquiry, wakeup.about), wakeup)
    asked = tx.get(Decision, wakeup.about) if wakeup.kind is TurnKind.NEWS and wakeup.about else None
    if asked and asked.state is not DecisionState.OPEN:
        return True
    return bool(workflow.paused_at) and wakeup.kind in DROPPED_BY_A_PAUSE and not wakeup.address


def _opening(context: TurnContext) -> str:
    workflow = context.workflow
    now = clock.now().astimezone(ZoneInfo(workflow.timezone))
    lines = [
        *_carried_over(context.conversation),
        f"Workflow: {agent_queue.quoted(workflow.name)}. Now: {now:%a %Y-%m-%d %H:%M} {workflow.timezone}.",
        _permissions(context),
        _fewer_tools(context.turn.kind),
        _task(context),
        _last_review(context),
        *(_told(context, wakeup) for wakeup in _to_tell(context)),
        _audience(context),
    ]
    # Quoting escapes a newline, but not Unicode's other line breaks.
    return "\n".join(filter(None, lines)).translate(OTHER_LINE_BREAKS)


def _carried_over(conversation: Conversation) -> Iterator[str]:
    if conversation.hand_over:
        # On one line, so that nothing which the model copied from a log can pass for a person's message.
        yield f"Your hand-over from earlier: {' '.join(conversation.hand_over.split())}"
    if conversation.check_lines:
        yield "Past turns, a line each:"
        yield from conversation.check_lines


def _permissions(context: TurnContext) -> str | None:
    workflow, autonomy = context.workflow, spec_of(context.workflow).autonomy
    if context.turn.kind in (TurnKind.EVALUATION, TurnKind.REFLECTION):
        return None
    if context.restriction is Restriction.HELD or workflow.paused_at:
        when = "while the goal is paused" if workflow.paused_at else "in this turn"
        levels = f"run, outward and change are all held {when}"
    else:
        runs_only = context.restriction is Restriction.RUNS_ONLY
        outward, change = ("ask", "ask") if runs_only else (autonomy.outward, autonomy.change)
        levels = f"run {autonomy.run}, outward {outward}, change {change}, answer {autonomy.answer}"
    hold = " The workflow is on hold: no run starts until its owner lifts that." if workflow.held_at else ""
    return f"Permissions: {levels}.{hold}"


def _fewer_tools(kind: TurnKind) -> str | None:
    """Every request lists every tool, as the cache and the signed thinking need that list unchanged."""
    return None if kind in WORKING else f"This turn has only these tools: {', '.join(tools.usable(kind))}."


def _task(context: TurnContext) -> str:
    turn = context.turn
    modules = turn.owed if turn.kind is TurnKind.REVIEW_WORK else reviews.modules(context.workflow)
    return prompt_files.prompt(turn.kind).format(modules=prompt_files.modules(modules))


def _last_review(context: TurnContext) -> str | None:
    if context.turn.kind is not TurnKind.REVIEW_GATE:
        return None
    ended = select(Review).where(Review.workflow_id == context.workflow.id, col(Review.ended_at).is_not(None))
    if not (last := first(context.tx, ended.order_by(col(Review.id).desc()))):
        return "There has been no review before."
    due = ", ".join(last.modules) or "nothing"
    summary = agent_queue.quoted(last.summary, 300)
    return f"The last review, {phrases.ago(last.began_at)}, found {due} due: {summary}"


def _to_tell(context: TurnContext) -> list[Wakeup]:
    if context.turn.kind is TurnKind.HAND_OVER:
        return generations.unquoted(context.tx, context.conversation)[-MESSAGES_AT_HAND_OVER:]
    return context.wakeups


def _told(context: TurnContext, wakeup: Wakeup) -> str:
    if wakeup.kind is TurnKind.REFLECTION:
        return reflection.briefing(context.tx, context.workflow, wakeup)
    if wakeup.kind is TurnKind.PLAN_REVIEW:
        return plan_review.briefing(
            context.tx, context.workflow, context.tx.get_one(PlanReview, wakeup.about)
        )
    if not wakeup.person:
        return wakeup.text
    who = "the owner" if wakeup.person == context.workflow.owner else "a collaborator"
    late = f", {phrases.ago(wakeup.at)}" if clock.now() - wakeup.at > 10 * clock.MINUTE else ""
    length = 300 if context.turn.kind is TurnKind.HAND_OVER else LONGEST_MESSAGE
    name = agent_queue.quoted(person(context.tx, wakeup.person).name, 40)
    under = f", under the card of decision {wakeup.about}" if wakeup.about else ""
    return f"Message {wakeup.id} from {name}, {who}{late}{under}: {agent_queue.quoted(wakeup.text, length)}"


def _audience(context: TurnContext) -> str | None:
    """Who reads the turn's last text. A turn that ends with a receipt has none."""
    if context.turn.kind not in (TurnKind.TALK, TurnKind.NEWS, TurnKind.FAILED_RUN):
        return None
    if address := context.address:
        where = "in a channel, where others read it too" if address.via is Via.CHANNEL else "in their DM"
        return f"Your last text is posted {where}."
    if any(wakeup.noted for wakeup in context.wakeups):
        return "Your last text goes into the owner’s next daily message."
    return "Nobody is sent your last text: the owner sees what you do, and your reasons for it."
