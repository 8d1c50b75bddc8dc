"""Begins a turn: takes the wake-ups that belong together, and says the task, the time and the permissions."""

from zoneinfo import ZoneInfo

from sqlmodel import Session

from bot import clock, phrases
from bot.actions.gate import Leash
from bot.agent import generations, reviews, transcript, waking
from bot.agent.scene import Scene
from bot.agent.texts import prompt
from bot.goals.lookup import spec_of
from bot.people import person
from bot.workflows import launches
from storage.queries import insert
from storage.tables import Conversation, Decision, DecisionState, Turn, TurnKind, Via, Wake, Workflow

MERGED = (TurnKind.TALK, TurnKind.NEWS, TurnKind.CHECK, TurnKind.QA)
MOST_MERGED = 10
LONGEST_MESSAGE = 12_000
OWED = {
    TurnKind.CHECK: ["verdict"],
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
    wakes = [] if handing_over else _next_wakes(tx, workflow, conversation)
    if not (handing_over or wakes):
        return None
    kind = wakes[0].kind if wakes else TurnKind.HAND_OVER
    turn = insert(
        tx, Turn(workflow_id=workflow.id, conversation_id=conversation.id, kind=kind, began_at=clock.now())
    )
    for wake in wakes:
        wake.turn_id = turn.id
    scene = Scene(tx, workflow, conversation, turn)
    turn.owed = reviews.of(scene).modules if kind is TurnKind.REVIEW_WORK else OWED.get(kind, [])
    conversation.frame = conversation.frame or generations.frame()
    transcript.say(tx, turn, _opening(scene))
    return turn


def _next_wakes(tx: Session, workflow: Workflow, conversation: Conversation) -> list[Wake]:
    wakes = []
    for wake in waking.waiting(tx, conversation):
        if _overtaken(tx, workflow, wake):
            tx.delete(wake)
        else:
            wakes.append(wake)
    if not wakes or (wakes[0].kind is TurnKind.QA and launches.unfinished(tx, workflow)):
        return []
    alike = [each for each in wakes if (each.kind, each.address) == (wakes[0].kind, wakes[0].address)]
    return alike[: MOST_MERGED if wakes[0].kind in MERGED else 1]


def _overtaken(tx: Session, workflow: Workflow, wake: Wake) -> bool:
    """While it waited, the goal was paused, its question was answered, or its failure grew old."""
    if wake.kind is TurnKind.FAILED_RUN and clock.now() - wake.at > clock.DAY:
        return True
    asked = tx.get(Decision, wake.about) if wake.kind is TurnKind.NEWS and wake.about else None
    if asked and asked.state is not DecisionState.OPEN:
        return True
    return (
        bool(workflow.paused_at)
        and wake.kind in (TurnKind.NEWS, TurnKind.CHECK, TurnKind.FAILED_RUN)
        and not wake.address
    )


def _opening(scene: Scene) -> str:
    workflow, conversation, kind = scene.workflow, scene.conversation, scene.turn.kind
    now = clock.now().astimezone(ZoneInfo(workflow.timezone))
    parts = [
        conversation.hand_over and f"Your hand-over from earlier: {conversation.hand_over}",
        conversation.check_lines and "Turns since, a line each:\n" + "\n".join(conversation.check_lines),
        f"Workflow: {waking.quoted(workflow.name)}. Now: {now:%a %Y-%m-%d %H:%M} {workflow.timezone}.",
        kind is not TurnKind.EVALUATION and _permissions(scene),
        prompt(kind).format(
            modules=", ".join(scene.turn.owed if kind is TurnKind.REVIEW_WORK else reviews.modules(workflow))
        ),
        *(
            _told(scene, wake)
            for wake in (
                generations.unquoted(scene.tx, conversation)[-30:]
                if kind is TurnKind.HAND_OVER
                else scene.wakes
            )
        ),
        _audience(scene),
    ]
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def _permissions(scene: Scene) -> str:
    workflow, autonomy = scene.workflow, spec_of(scene.workflow).autonomy
    if scene.leash is Leash.HELD or workflow.paused_at:
        return f"Permissions: run, outward and change are all held {'while the goal is paused' if workflow.paused_at else 'in this turn'}."
    others = ("ask", "ask") if scene.leash is Leash.RUNS_ONLY else (autonomy.outward, autonomy.change)
    levels = (
        f"Permissions: run {autonomy.run}, outward {others[0]}, change {others[1]}, answer {autonomy.answer}."
    )
    return levels + " The workflow is on hold: no run starts until its owner lifts that." * bool(
        workflow.held_at
    )


def _told(scene: Scene, wake: Wake) -> str:
    if not wake.person:
        return wake.text
    role = "the owner" if wake.person == scene.workflow.owner else "a collaborator"
    late = f", {phrases.ago(wake.at)}" if clock.now() - wake.at > 10 * clock.MINUTE else ""
    length = 300 if scene.turn.kind is TurnKind.HAND_OVER else LONGEST_MESSAGE
    name = waking.quoted(person(scene.tx, wake.person).name, 40)
    under = f", under the card of decision {wake.about}" if wake.about else ""
    return f"Message {wake.id} from {name}, {role}{late}{under}: {waking.quoted(wake.text, length)}"


def _audience(scene: Scene) -> str | None:
    if not (address := scene.address) or scene.turn.kind is TurnKind.CHECK:
        return None
    return "Your last text is posted " + (
        "in a channel, where others read it too." if address.via is Via.CHANNEL else "in their DM."
    )
