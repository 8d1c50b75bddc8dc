"""A turn's steps, each one transaction under a lease. A holder whose lease has passed on changes nothing."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, select

from bot.agent import generations, tools, transcript, turn_end, turn_kinds
from bot.agent.turn_context import Rejection, TurnContext
from bot.agent.turn_start import begin_turn
from bot.lib import clock
from bot.wakeups import agent_queue, meter, model_availability
from bot.wakeups.model_calls import MOST_SECONDS, Down, Json, Refused, Reply, Request, Silent, Unbound
from storage.queries import first
from storage.tables import Conversation, Turn, Workflow

# Renewed at each step, and longer than the longest wait for the model.
LEASE = clock.HOUR + 5 * clock.MINUTE
SAME_CALL_AT_MOST = 3
FIRST_WAIT = timedelta(seconds=10)
LONGEST_WAIT = 5 * clock.MINUTE
LONGEST_RETRY_AFTER_SECONDS = 3_600
WHOLE = ("end_turn", "tool_use", "stop_sequence")
STOPPED = {"refusal": Rejection.DECLINED, "max_tokens": "the model’s reply was cut off"}
RAN_OUT_OF_ROOM = (
    "Your reply ran out of room, and none of it was kept. Reply again, thinking and writing less."
)
UNSEEN = "Nobody sees what you wrote beside a tool call. Write your whole answer now, with no call."


@dataclass(frozen=True)
class Lease:
    conversation_id: int
    fence: int


def claim(tx: Session, conversation_id: int) -> Lease | None:
    conversation = tx.get_one(Conversation, conversation_id)
    if conversation.due_at is None or conversation.due_at > clock.now():
        return None
    if not (_open_turn(tx, conversation) or begin_turn(tx, conversation)):
        _rest(conversation)
        # Only QA leaves a wake-up waiting: the workflow is not free yet.
        if agent_queue.waiting(tx, conversation):
            conversation.due_at = clock.now() + clock.MINUTE
        return None
    conversation.fence += 1
    _renew(conversation)
    return Lease(conversation.id, conversation.fence)


def advance(tx: Session, lease: Lease) -> Request | None:
    """Acts on the last reply. Gives the next request, or None when the turn needs no more."""
    if not (context := _held(tx, lease)):
        return None
    if context.workflow.archived_at:
        _end(context, failure="the goal was archived")
        return None
    reply = transcript.unanswered_reply(tx, context.turn)
    if reply is not None and _act_on(context, reply):
        _end(context, transcript.text_of(reply))
        return None
    if reason := _limit(context):
        _end(context, failure=reason)
        return None
    conversation = context.conversation
    _renew(conversation)
    system, definitions = generations.frame_of(conversation)
    urgent = context.urgent or bool(context.address) or model_availability.person_waits(tx, conversation)
    return Request(system, definitions, transcript.messages(tx, conversation), urgent)


def commit(tx: Session, lease: Lease, reply: Reply, seconds: float) -> None:
    charge(tx, lease, reply.tokens)
    model_availability.answered(tx)
    if not (context := _held(tx, lease)):
        return
    turn = context.turn
    turn.requests += 1
    turn.seconds += seconds
    turn.tokens = reply.tokens.total
    context.conversation.failures = 0
    if reply.stop_reason in WHOLE:
        transcript.add_reply(tx, turn, reply.content)
    # Any other reply may hold half a call, so none of it is kept.
    elif reply.stop_reason == "max_tokens" and not turn.cut_off:
        turn.cut_off = True
        transcript.say(tx, turn, RAN_OUT_OF_ROOM)
    else:
        _end(context, failure=STOPPED.get(reply.stop_reason, "the model stopped early"))


def wait(tx: Session, lease: Lease, trouble: Down) -> None:
    charge(tx, lease, trouble.used)
    if not (context := _held(tx, lease)):
        return
    if isinstance(trouble, Silent) and context.fails_on_silence:
        _end(context, failure="the model went silent")
        return
    model_availability.went_down(tx, trouble)
    turn_end.waiting_for_the_model(context)
    if not context.turn.requests:
        _put_back(context)
    conversation = context.conversation
    backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(conversation.failures, 10))
    asked_for = timedelta(seconds=min(max(trouble.retry_after, 0), LONGEST_RETRY_AFTER_SECONDS))
    if not conversation.failures:
        conversation.held_since = clock.now()
    conversation.failures += 1
    conversation.leased_until, conversation.due_at = None, clock.now() + max(backoff, asked_for)


def give_up(tx: Session, lease: Lease, trouble: Down) -> None:
    """The model was never down, so nobody need wait for it."""
    charge(tx, lease, trouble.used)
    abandon(tx, lease, Rejection.KEPT_FAILING)
    model_availability.answered(tx)


def refused(tx: Session, lease: Lease, refusal: Refused) -> None:
    if not (context := _held(tx, lease)):
        return
    mended = isinstance(refusal, Unbound) and transcript.forget_thinking(tx, context.conversation)
    if not mended:
        model_availability.was_refused(tx, refusal)
        abandon(tx, lease, "Anthropic refused my request, and Pulse’s log has the reason")


def abandon(tx: Session, lease: Lease, reason: str) -> None:
    """Whatever in the transcript caused this must not cause it again, so the next turn starts clean."""
    if context := _held(tx, lease):
        _end(context, failure=reason)
        generations.start_next(tx, context.workflow, context.conversation, None)


def abandon_all(tx: Session, conversation: Conversation, reason: str) -> None:
    """The turn that is under way, and every one that could begin."""
    while True:
        conversation.due_at = clock.now()
        if not (lease := claim(tx, conversation.id)):
            return
        abandon(tx, lease, reason)


def charge(tx: Session, lease: Lease, tokens: meter.Tokens | None) -> None:
    """A request is paid for even if its turn has been taken over meanwhile."""
    conversation = tx.get(Conversation, lease.conversation_id)
    if tokens and conversation and (state := model_availability.model_state(tx)):
        meter.charge(tx, tx.get_one(Workflow, conversation.workflow_id), state, tokens)


def _act_on(context: TurnContext, reply: list[Json]) -> bool:
    """Gives True if the turn is over. A tool's effect and its result share this transaction."""
    turn = context.turn
    if calls := [block for block in reply if block["type"] == "tool_use"]:
        owed_before = bool(turn.owed)
        transcript.append(context.tx, turn, "user", tools.answer(context, calls))
        return owed_before and not turn.owed
    if turn.reminded or not (reminder := _reminder(context, transcript.text_of(reply))):
        return True
    turn.reminded = True
    transcript.say(context.tx, turn, reminder)
    return False


def _reminder(context: TurnContext, words: str) -> str | None:
    """Of what the turn would end without."""
    turn = context.turn
    if turn.owed:
        return f"This turn still needs `{context.receipt_tool}` for: {', '.join(turn.owed)}. Call it now."
    # The newest models give back prose beside a call as empty thinking, so the answer may have been there.
    wordless = turn.calls and words in ("", transcript.NOTHING)
    return UNSEEN if wordless and context.owes_words() else None


def _limit(context: TurnContext) -> str | None:
    """Why the turn may make no further request, as a clause."""
    turn = context.turn
    if reason := context.why_stop():
        return reason
    if turn.requests >= context.most_requests:
        return f"it took more than {context.most_requests} steps"
    if turn.seconds >= MOST_SECONDS:
        return "it took too long"
    if max(Counter(turn.calls).values(), default=0) >= SAME_CALL_AT_MOST:
        return "the model kept repeating itself"
    reason = model_availability.why_no_model(context.tx, context.workflow)
    if reason == model_availability.NO_KEY:
        return "ANTHROPIC_API_KEY is no longer set"
    return reason and reason.replace("This goal", "this goal", 1).removesuffix(".")


def _put_back(context: TurnContext) -> None:
    """The turn is begun again when the model is back, with the time and whatever is then most urgent."""
    for wakeup in context.wakeups:
        wakeup.turn_id = None
    transcript.drop_turn(context.tx, context.turn)
    context.tx.flush()
    context.tx.delete(context.turn)


def _end(context: TurnContext, text: str = "", *, failure: str | None = None) -> None:
    conversation = context.conversation
    _rest(conversation)
    turn_end.end(context, text, failure)
    if agent_queue.waiting(context.tx, conversation) or generations.is_over(conversation):
        model_availability.make_due(context.tx, conversation)


def _renew(conversation: Conversation) -> None:
    conversation.leased_until = conversation.due_at = clock.now() + LEASE


def _rest(conversation: Conversation) -> None:
    """With no retry pending, the next wake-up must not wait for one."""
    conversation.leased_until = conversation.due_at = None
    conversation.failures = 0


def _open_turn(tx: Session, conversation: Conversation) -> Turn | None:
    its_turns = select(Turn).where(Turn.conversation_id == conversation.id)
    return first(tx, its_turns.where(col(Turn.ended_at).is_(None)))


def _held(tx: Session, lease: Lease) -> TurnContext | None:
    conversation = tx.get(Conversation, lease.conversation_id)
    if not conversation or conversation.fence != lease.fence or not conversation.leased_until:
        return None
    turn = _open_turn(tx, conversation)
    return turn_kinds.context_of(tx, conversation, turn) if turn else None
