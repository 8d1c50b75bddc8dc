"""A turn's steps, each one transaction.

A conversation stays due until its turn ends. Its queue gives it to one task at a time, and gives it out
again if that task is cut off.
"""

from collections import Counter
from datetime import timedelta

from sqlalchemy import bindparam
from sqlmodel import Session, case, col, func, select
from sqlmodel.sql.sqltypes import UTCDateTime

from bot.agent import compaction, replies, tools, transcript, turn_kinds
from bot.agent.outside import Errand, Outside
from bot.agent.turn_context import Rejection, TurnContext
from bot.agent.turn_start import begin_turn
from bot.lib import clock, phrases
from bot.lib.retry import RetryPolicy
from bot.messages.views import Say
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue, meter, model_availability
from bot.wakeups.model_calls import MOST_SECONDS, Down, Json, Refused, Reply, Request, Silent, Unbound
from storage.queries import first
from storage.tables import Conversation, Turn, Workflow

# By the id of the call that needs each.
Errands = dict[str, Errand]
ENCLOSURE = "enclosure"
NOT_FETCHED = {"type": "text", "text": "Their thread and files could not be fetched, so they are unknown."}
SAME_CALL_AT_MOST = 3
RETRY = RetryPolicy(first_wait=timedelta(seconds=10))
LONGEST_RETRY_AFTER_SECONDS = 3_600
WHOLE = ("end_turn", "tool_use", "stop_sequence")
STOPPED = {"refusal": Rejection.DECLINED, "max_tokens": "the model’s reply was cut off"}
RAN_OUT_OF_ROOM = (
    "Your reply ran out of room, and none of it was kept. Reply again, thinking and writing less."
)
UNSEEN = "Nobody sees what you wrote beside a tool call. Write your whole answer now, with no call."

_mid_turn = select(Turn.id).where(Turn.conversation_id == Conversation.id, col(Turn.ended_at).is_(None))
_an_hour_ago = bindparam("an_hour_ago", callable_=lambda: clock.now() - clock.HOUR, type_=UTCDateTime())
# For health. A turn that is under way is not waiting, unless it is failing or has gone on far too long.
WAITING_SINCE = case(
    (col(Conversation.failures) > 0, func.coalesce(Conversation.held_since, Conversation.due_at)),
    (~_mid_turn.exists() | (col(Conversation.due_at) < _an_hour_ago), Conversation.due_at),
)


def begin(tx: Session, conversation_id: int) -> None:
    """Begins the next turn, unless one was cut off and is to go on, or there is nothing to take."""
    conversation = tx.get_one(Conversation, conversation_id)
    if _open_turn(tx, conversation):
        return
    if begin_turn(tx, conversation):
        conversation.due_at = clock.now()
        return
    _rest(conversation)
    # Only QA leaves a wake-up waiting: the workflow is not free yet.
    if agent_queue.waiting(tx, conversation):
        conversation.due_at = clock.now() + clock.MINUTE


def advance(
    tx: Session, conversation_id: int, outside: Outside, found: tools.Findings
) -> Request | Errands | None:
    """Acts on the last reply. Gives the next request, or None when the turn needs no more.

    If something must be fetched first, it gives those errands, and is called again with what they `found`.
    """
    if not (context := _context(tx, conversation_id)):
        return None
    if context.workflow.archived_at:
        _end(context, failure="the goal was archived")
        return None
    context.outside, reply = outside, transcript.unanswered_reply(tx, context.turn)
    if enclosure := found.get(ENCLOSURE):
        transcript.enclose(tx, context.turn, enclosure if isinstance(enclosure, list) else [NOT_FETCHED])
    if errands := {key: errand for key, errand in _errands(context, reply).items() if key not in found}:
        return errands
    if reply is not None and _act_on(context, reply, found):
        _end(context, transcript.text_of(reply))
        return None
    if reason := _limit(context):
        _end(context, failure=reason)
        return None
    conversation = context.conversation
    system, definitions = compaction.frame_of(conversation, context.turn)
    urgent = context.urgent or bool(context.address or conversation.priority)
    return Request(system, definitions, transcript.messages(tx, conversation), urgent)


def commit(tx: Session, conversation_id: int, reply: Reply, seconds: float) -> None:
    charge(tx, conversation_id, reply.tokens)
    model_availability.answered(tx)
    if not (context := _context(tx, conversation_id)):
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


def wait(tx: Session, conversation_id: int, trouble: Down) -> None:
    """Puts the turn off until the model may be back."""
    charge(tx, conversation_id, trouble.used)
    if not (context := _context(tx, conversation_id)):
        return
    if isinstance(trouble, Silent) and context.fails_on_silence:
        _end(context, failure="the model went silent")
        return
    model_availability.went_down(tx, trouble)
    _go_on_without_model(context)
    if not context.turn.requests:
        _put_back(context)
    conversation = context.conversation
    asked_for = timedelta(seconds=min(max(trouble.retry_after, 0), LONGEST_RETRY_AFTER_SECONDS))
    if not conversation.failures:
        conversation.held_since = clock.now()
    conversation.failures += 1
    conversation.due_at = clock.now() + RETRY.wait(conversation.failures, asked_for)


def give_up(tx: Session, conversation_id: int, trouble: Down) -> None:
    """Abandons a turn whose request alone keeps failing. The model is up, so nobody need wait for it."""
    charge(tx, conversation_id, trouble.used)
    abandon(tx, conversation_id, Rejection.KEPT_FAILING)
    model_availability.answered(tx)


def refused(tx: Session, conversation_id: int, refusal: Refused) -> None:
    if not (context := _context(tx, conversation_id)):
        return
    mended = isinstance(refusal, Unbound) and transcript.forget_thinking(tx, context.conversation)
    if not mended:
        model_availability.was_refused(tx, refusal)
        abandon(tx, conversation_id, "Anthropic refused my request, and Pulse’s log has the reason")


def abandon(tx: Session, conversation_id: int, reason: str) -> None:
    """Ends the turn as failed. The next starts clean, since the transcript may be the cause."""
    if context := _context(tx, conversation_id):
        _end(context, failure=reason)
        compaction.start_next(tx, context.workflow, context.conversation, None)


def abandon_all(tx: Session, conversation: Conversation, reason: str) -> None:
    """Abandons the turn that is under way, and every one that could begin."""
    begin(tx, conversation.id)
    while _open_turn(tx, conversation):
        abandon(tx, conversation.id, reason)
        begin(tx, conversation.id)


def charge(tx: Session, conversation_id: int, tokens: meter.Tokens | None) -> None:
    """Meters a request, whatever has become of its turn."""
    conversation = tx.get(Conversation, conversation_id)
    if tokens and conversation and (state := model_availability.model_state(tx)):
        meter.charge(tx, tx.get_one(Workflow, conversation.workflow_id), state, tokens)


def _errands(context: TurnContext, reply: list[Json] | None) -> Errands:
    if reply is not None:
        return tools.errands(context, _calls_in(reply))
    errand = None if context.turn.requests else context.missing_enclosure()
    return {ENCLOSURE: errand} if errand else {}


def _calls_in(reply: list[Json]) -> list[Json]:
    return [block for block in reply if block["type"] == "tool_use"]


def _act_on(context: TurnContext, reply: list[Json], found: tools.Findings) -> bool:
    """Gives True if the turn is over. A tool's effect and its result share this transaction."""
    turn = context.turn
    if calls := _calls_in(reply):
        owed_before, was_light = bool(turn.owed), turn.light
        transcript.append(context.tx, turn, "user", tools.answer(context, calls, found))
        # Thinking is signed over the tools that were sent.
        if turn.light != was_light:
            transcript.forget_thinking(context.tx, context.conversation)
        return owed_before and not turn.owed
    if turn.reminded or not (reminder := _reminder(context, transcript.text_of(reply))):
        return True
    turn.reminded = True
    transcript.say(context.tx, turn, reminder)
    return False


def _reminder(context: TurnContext, words: str) -> str | None:
    """Asks for the receipt or the answer that the turn is about to end without."""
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
    if reason and not model_availability.model_state(context.tx):
        return "ANTHROPIC_API_KEY is no longer set"
    return reason and reason.replace("This goal", "this goal", 1).removesuffix(".")


def _go_on_without_model(context: TurnContext) -> None:
    """Tells whoever has written at once, so that no card or result waits for words that are not coming."""
    tx, workflow = context.tx, context.workflow
    for wakeup in (*context.wakeups, *agent_queue.waiting(tx, context.conversation)):
        began_at = context.turn.began_at if wakeup.turn_id else None
        turn_kinds.KINDS[wakeup.kind].without_model(tx, workflow, wakeup, began_at)
        agent_queue.tell_plainly(tx, wakeup)
        replies.rewrite_placeholder(tx, wakeup, Say(text=agent_queue.MODEL_DOWN, goal=workflow.id))
        wakeup.told_to_wait = True


def _put_back(context: TurnContext) -> None:
    """Undoes the turn, to begin afresh with the right time and the most urgent wake-up later."""
    for wakeup in context.wakeups:
        wakeup.turn_id = None
    transcript.drop_turn(context.tx, context.turn)
    context.tx.flush()
    context.tx.delete(context.turn)


def _end(context: TurnContext, text: str = "", *, failure: str | None = None) -> None:
    conversation, turn = context.conversation, context.turn
    _rest(conversation)
    turn.ended_at, context.stopped_by = clock.now(), failure
    if failure or turn.owed:
        turn.failure = str(failure or f"the model gave no {' or '.join(turn.owed)}")
    compaction.keep(context)
    words = "" if turn.failure else _closing_words(context, text)
    turn.summary = turn.summary or phrases.trimmed(words, 2_000) or None
    context.end(words)
    if agent_queue.waiting(context.tx, conversation) or compaction.is_over(conversation):
        model_availability.make_due(context.tx, conversation)


def _closing_words(context: TurnContext, text: str) -> str:
    if cleaned(text) in ("", transcript.NOTHING):
        text = transcript.last_words(context.tx, context.turn) if context.answers_beside_calls else ""
    return cleaned(text)


def _rest(conversation: Conversation) -> None:
    """Takes it out of the queue and clears its failures, so that the next wake-up waits for no retry."""
    conversation.due_at, conversation.failures, conversation.priority = None, 0, 0


def _open_turn(tx: Session, conversation: Conversation) -> Turn | None:
    its_turns = select(Turn).where(Turn.conversation_id == conversation.id)
    return first(tx, its_turns.where(col(Turn.ended_at).is_(None)))


def _context(tx: Session, conversation_id: int) -> TurnContext | None:
    """None if no turn is under way, as when its goal was purged meanwhile."""
    conversation = tx.get(Conversation, conversation_id)
    turn = _open_turn(tx, conversation) if conversation else None
    return turn_kinds.context_of(tx, conversation, turn) if conversation and turn else None
