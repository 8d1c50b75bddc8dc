"""Begins a turn: takes the wake-ups that belong together, and says the task, the time and the permissions."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from sqlmodel import Session

from bot.actions.gate import Restriction
from bot.agent import compaction, replies, tools, transcript
from bot.agent.turn_context import USUAL_TOOLS, TurnContext
from bot.agent.turn_kinds import KINDS, context_of
from bot.lib import clock
from bot.messages.people import person
from bot.messages.views import Say
from bot.wakeups import agent_queue
from bot.workflows.access import Role, role
from bot.workflows.queries import spec_of
from storage.queries import insert
from storage.tables import Conversation, Turn, TurnKind, Via, Wakeup, Workflow

OTHER_LINE_BREAKS = str.maketrans(dict.fromkeys("\x85\u2028\u2029", " "))


def begin_turn(tx: Session, conversation: Conversation) -> Turn | None:
    workflow = tx.get_one(Workflow, conversation.workflow_id)
    if compaction.is_over(conversation) and transcript.is_empty(tx, conversation):
        compaction.start_next(tx, workflow, conversation, None)
    handing_over = compaction.is_over(conversation)
    wakeups = [] if handing_over else _next_wakeups(tx, workflow, conversation)
    if not (handing_over or wakeups):
        return None
    kind = wakeups[0].kind if wakeups else TurnKind.HAND_OVER
    turn = Turn(workflow_id=workflow.id, conversation_id=conversation.id, kind=kind, began_at=clock.now())
    insert(tx, turn)
    for wakeup in wakeups:
        wakeup.turn_id = turn.id
    context = context_of(tx, conversation, turn)
    turn.owed = context.owed()
    conversation.frame = conversation.frame or compaction.frame(conversation.purpose)
    if context.is_routine():
        turn.light = True
        # Thinking is signed over the tools that were sent.
        transcript.forget_thinking(tx, conversation)
    transcript.say(tx, turn, _opening(context))
    return turn


def _next_wakeups(tx: Session, workflow: Workflow, conversation: Conversation) -> list[Wakeup]:
    wakeups = []
    for wakeup in agent_queue.waiting(tx, conversation):
        if _overtaken(tx, workflow, wakeup):
            tx.delete(wakeup)
        else:
            wakeups.append(wakeup)
    if not wakeups or (kind := KINDS[wakeups[0].kind]).must_wait(tx, workflow):
        return []
    alike = [each for each in wakeups if (each.kind, each.address) == (wakeups[0].kind, wakeups[0].address)]
    return alike[: kind.most_joined]


def _overtaken(tx: Session, workflow: Workflow, wakeup: Wakeup) -> bool:
    """Whether to drop a wake-up: its writer has left, the goal is paused, or its kind finds it needless."""
    if wakeup.person and role(person(tx, wakeup.person), workflow) < Role.COLLABORATOR:
        refusal = Say(text="You no longer steer that goal, so I have not acted on this.")
        replies.rewrite_placeholder(tx, wakeup, refusal, news=True)
        return True
    kind = KINDS[wakeup.kind]
    silenced = bool(workflow.paused_at) and kind.dropped_by_pause and not wakeup.address
    return silenced or kind.is_overtaken(tx, workflow, wakeup)


def _opening(context: TurnContext) -> str:
    workflow = context.workflow
    now = clock.now().astimezone(ZoneInfo(workflow.timezone))
    lines = [
        *_carried_over(context.conversation),
        f"Workflow: {agent_queue.quoted(workflow.name)}. Now: {now:%a %Y-%m-%d %H:%M} {workflow.timezone}.",
        _permissions(context) if context.told_permissions else None,
        _fewer_tools(context),
        context.task(),
        *context.briefing(),
        _audience(context) if context.told_audience else None,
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


def _permissions(context: TurnContext) -> str:
    workflow, autonomy = context.workflow, spec_of(context.workflow).autonomy
    if context.restriction is Restriction.HELD or workflow.paused_at:
        when = "while the goal is paused" if workflow.paused_at else "in this turn"
        levels = f"run, outward and change are all held {when}"
    else:
        runs_only = context.restriction is Restriction.RUNS_ONLY
        outward, change = ("ask", "ask") if runs_only else (autonomy.outward, autonomy.change)
        levels = f"run {autonomy.run}, outward {outward}, change {change}, answer {autonomy.answer}"
    hold = " The workflow is on hold: no run starts until its owner lifts that." if workflow.held_at else ""
    return f"Permissions: {levels}.{hold}"


def _fewer_tools(context: TurnContext) -> str | None:
    """Names the tools of a turn that has fewer. The cache and signed thinking need the full list sent."""
    if context.turn.light:
        return "Reading a skill brings you the tools that act."
    has_all = set(context.tools).issuperset(USUAL_TOOLS)
    return None if has_all else f"This turn has only these tools: {tools.usable(context)}."


def _audience(context: TurnContext) -> str:
    if address := context.address:
        where = "in a channel, where others read it too" if address.via is Via.CHANNEL else "in their DM"
        return f"Your last text is posted {where}."
    if any(wakeup.noted for wakeup in context.wakeups):
        return "Your last text goes into the owner’s next daily message."
    return "Nobody is sent your last text: the owner sees what you do, and your reasons for it."
