"""A turn's steps, each one transaction under a lease. A holder whose lease has passed on changes nothing."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, select, update

from bot import clock, outbox
from bot.agent import endings, generations, meter, tools, transcript, waking
from bot.agent.exchange import Down, Json, Refused, Reply, Request, Silent, Unbound
from bot.agent.opening import begin_turn
from bot.agent.presence import model_state, why_no_model
from bot.agent.scene import Scene
from bot.shows import Say
from storage.queries import first
from storage.signals import signal
from storage.tables import Conversation, Turn, TurnKind, Workflow

# Renewed at each step, and longer than the longest wait for the model.
LEASE = clock.HOUR + 5 * clock.MINUTE
MOST_REQUESTS = 12
MOST_SECONDS = 600
SAME_CALL_AT_MOST = 3
LONGEST_WAIT = 5 * clock.MINUTE
WHOLE = ("end_turn", "tool_use", "stop_sequence")
STOPPED = {"refusal": "the model declined", "max_tokens": "the model’s reply was cut off"}


@dataclass(frozen=True)
class Lease:
    conversation_id: int
    fence: int


def claim(tx: Session, conversation_id: int) -> Lease | None:
    conversation = tx.get_one(Conversation, conversation_id)
    if conversation.due_at is None or conversation.due_at > clock.now():
        return None
    if not (_open_turn(tx, conversation) or begin_turn(tx, conversation)):
        conversation.due_at = conversation.leased_until = None
        return None
    conversation.fence += 1
    conversation.leased_until = conversation.due_at = clock.now() + LEASE
    return Lease(conversation.id, conversation.fence)


def advance(tx: Session, lease: Lease) -> Request | None:
    """Acts on the last reply. Gives the next request, or None when the turn needs no more."""
    if not (scene := _held(tx, lease)):
        return None
    turn, conversation = scene.turn, scene.conversation
    if (reply := transcript.unanswered_reply(tx, turn)) is not None and _answer(scene, reply):
        _end(scene, transcript.text_of(reply))
        return None
    if reason := _limit(scene):
        _end(scene, failure=reason)
        return None
    conversation.leased_until = conversation.due_at = clock.now() + LEASE
    frame = json.loads(conversation.frame or "")
    return Request(
        frame["system"], frame["tools"], transcript.messages(tx, conversation), turn.kind is TurnKind.TALK
    )


def commit(tx: Session, lease: Lease, reply: Reply, seconds: float) -> None:
    """A reply is paid for even if its turn has been taken over meanwhile."""
    workflow = tx.get_one(Workflow, tx.get_one(Conversation, lease.conversation_id).workflow_id)
    if state := model_state(tx):
        meter.charge(tx, workflow, state, reply.tokens)
        if state.down_since:
            state.down_since = None
            resting = (
                col(Conversation.failures) > 0,
                col(Conversation.leased_until).is_(None),
                col(Conversation.due_at).is_not(None),
            )
            tx.exec(update(Conversation).where(*resting).values(due_at=clock.now(), failures=0))
            signal(tx, "turns")
    if not (scene := _held(tx, lease)):
        return
    turn = scene.turn
    turn.requests, turn.seconds, turn.tokens = turn.requests + 1, turn.seconds + seconds, reply.tokens.total
    scene.conversation.failures = 0
    # A reply that is not whole may hold half a call, so none of it is kept.
    if reply.stop_reason not in WHOLE:
        _end(scene, failure=STOPPED.get(reply.stop_reason, "the model stopped early"))
    else:
        content = [block for block in reply.content if block["type"] != "text" or block["text"].strip()]
        said = any(block["type"] not in transcript.THINKING for block in content)
        transcript.append(
            tx, turn, "assistant", content if said else [*content, {"type": "text", "text": endings.NOTHING}]
        )


def wait(tx: Session, lease: Lease, trouble: Down) -> None:
    if not (scene := _held(tx, lease)):
        return None
    conversation = scene.conversation
    if isinstance(trouble, Silent) and scene.turn.kind.startswith("review"):
        return _end(scene, failure="the model went silent")
    if (state := model_state(tx)) and not state.down_since:
        state.down_since = clock.now()
        if trouble.needs_an_admin:
            outbox.tell_admins(tx, Say(text=f"{trouble} Until then I go by rules alone."))
    endings.waiting_for_the_model(scene)
    if not scene.turn.requests:
        # It is begun again when the model is back, with the time and whatever is then most urgent.
        for each in scene.wakes:
            each.turn_id = None
        transcript.drop_turn(tx, scene.turn)
        tx.flush()
        tx.delete(scene.turn)
    conversation.failures += 1
    pause = max(
        min(LONGEST_WAIT, timedelta(seconds=5 * 2 ** min(conversation.failures, 10))),
        timedelta(seconds=min(trouble.retry_after, 3_600)),
    )
    conversation.leased_until, conversation.due_at = None, clock.now() + pause
    return None


def refused(tx: Session, lease: Lease, refusal: Refused) -> None:
    scene = _held(tx, lease)
    if scene and not (isinstance(refusal, Unbound) and transcript.forget_thinking(tx, scene.conversation)):
        abandon(tx, lease, "the model’s API refused my request; Pulse’s log has its reason")


def abandon(tx: Session, lease: Lease, reason: str) -> None:
    """Whatever in the transcript caused this must not cause it again, so the next turn starts clean."""
    if scene := _held(tx, lease):
        _end(scene, failure=reason)
        generations.start_next(tx, scene.workflow, scene.conversation, None)


def _answer(scene: Scene, reply: list[Json]) -> bool:
    """Gives True if the turn is over. A tool's effect and its result share this transaction."""
    turn = scene.turn
    if calls := [block for block in reply if block["type"] == "tool_use"]:
        owed = bool(turn.owed)
        transcript.append(scene.tx, turn, "user", tools.answer(scene, calls))
        return owed and not turn.owed
    if not turn.owed or turn.reminded:
        return True
    turn.reminded = True
    transcript.say(
        scene.tx, turn, f"This turn still needs `conclude` for: {', '.join(turn.owed)}. Call it now."
    )
    return False


def _limit(scene: Scene) -> str | None:
    turn = scene.turn
    if turn.requests >= MOST_REQUESTS:
        return f"it took more than {MOST_REQUESTS} steps"
    if turn.seconds >= MOST_SECONDS:
        return "it took too long"
    if max(Counter(turn.calls).values(), default=0) >= SAME_CALL_AT_MOST:
        return "the model kept repeating itself"
    return why_no_model(scene.tx, scene.workflow)


def _end(scene: Scene, text: str = "", *, failure: str | None = None) -> None:
    conversation, turn = scene.conversation, scene.turn
    turn.ended_at = clock.now()
    turn.failure = failure or (f"the model gave no {' or '.join(turn.owed)}" if turn.owed else None)
    conversation.leased_until = conversation.due_at = None
    generations.keep(scene)
    endings.follow(scene, text)
    if waking.waiting(scene.tx, conversation) or generations.is_over(conversation):
        waking.make_due(scene.tx, conversation)


def _open_turn(tx: Session, conversation: Conversation) -> Turn | None:
    return first(
        tx, select(Turn).where(Turn.conversation_id == conversation.id, col(Turn.ended_at).is_(None))
    )


def _held(tx: Session, lease: Lease) -> Scene | None:
    conversation = tx.get_one(Conversation, lease.conversation_id)
    turn = (
        _open_turn(tx, conversation)
        if conversation.fence == lease.fence and conversation.leased_until
        else None
    )
    return Scene(tx, tx.get_one(Workflow, conversation.workflow_id), conversation, turn) if turn else None
