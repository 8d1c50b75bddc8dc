"""What follows from a turn's end. A turn that failed says so wherever its result was awaited."""

from sqlmodel import Session

from bot.actions import inquiry_answers
from bot.agent import generations, outcomes, reviews, transcript
from bot.agent.turn_context import TurnContext
from bot.decisions import cards
from bot.lib import clock, phrases
from bot.lib.markdown import as_plain
from bot.memory import reflection
from bot.messages import outbox
from bot.messages.views import Say, read_view
from bot.policy import shared_goals
from bot.runs import launches, plan_review
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue
from bot.workflows import log
from storage.tables import (
    Conversation,
    Decision,
    Finding,
    Inquiry,
    LogEntry,
    Message,
    PlanReview,
    Purpose,
    TurnKind,
    Wakeup,
)

MESSAGE_HOLDS = 8_000
MOST_QA_TURNS = 4
STILL_LOOKING = 2 * clock.MINUTE


def end(context: TurnContext, text: str, failure: str | None) -> None:
    turn = context.turn
    turn.ended_at = clock.now()
    turn.failure = (
        f"{failure}" if failure else f"the model gave no {' or '.join(turn.owed)}" if turn.owed else None
    )
    generations.keep(context)
    follow(context, text)


def follow(context: TurnContext, text: str) -> None:
    tx, turn = context.tx, context.turn
    words = _words(context, text)
    turn.summary = turn.summary or phrases.trimmed(words, 2_000) or None
    for wakeup in context.wakeups:
        _release_card(context, wakeup)
    if turn.kind is TurnKind.HAND_OVER:
        generations.start_next(tx, context.workflow, context.conversation, words or None)
    elif turn.kind is TurnKind.TALK:
        _answer(context, words)
    elif turn.kind is TurnKind.CHECK:
        _report_check(context)
    elif turn.kind is TurnKind.QA:
        _report_qa(context, words)
    elif turn.kind is TurnKind.EVALUATION:
        _end_evaluation(context)
    elif turn.kind is TurnKind.INQUIRY:
        inquiry_answers.answer_by_rule(tx, context.workflow, context.inquiry)
    elif turn.kind is TurnKind.REQUEST:
        said = (
            f"I could not finish that: {_cause(context)}"
            if turn.failure
            else as_plain(words) or _no_answer(context)
        )
        shared_goals.answer_shared_goal(tx, context.workflow, context.wakeups[0], said)
    elif turn.kind is TurnKind.CARRY_OUT:
        inquiry_answers.carried_out(tx, context.workflow, context.inquiry, turn.began_at)
    elif turn.kind is TurnKind.PLAN_REVIEW:
        _end_plan_review(context)
    elif turn.kind is TurnKind.REFLECTION:
        _end_reflection(context)
    elif context.is_review:
        _go_on_reviewing(context)
    else:
        _report_news(context, words)


def waiting_for_the_model(context: TurnContext) -> None:
    """Whoever has written is told at once, and no card or result waits for words that are not coming."""
    for wakeup in (*context.wakeups, *agent_queue.waiting(context.tx, context.conversation)):
        _release_card(context, wakeup)
        agent_queue.tell_plainly(context.tx, wakeup)
        if wakeup.kind is TurnKind.INQUIRY:
            inquiry_answers.answer_by_rule(
                context.tx, context.workflow, context.tx.get_one(Inquiry, wakeup.about)
            )
        if wakeup.kind is TurnKind.CARRY_OUT:
            began_at = context.turn.began_at if wakeup.turn_id else None
            inquiry_answers.carried_out(
                context.tx, context.workflow, context.tx.get_one(Inquiry, wakeup.about), began_at
            )
        if wakeup.kind is TurnKind.PLAN_REVIEW:
            plan_review.release_runs(context.tx, context.workflow)
        if placeholder := _placeholder(context.tx, wakeup):
            _rewrite(context, placeholder, agent_queue.MODEL_DOWN)


def awaits_a_run(context: TurnContext) -> bool:
    """Whether this is QA, and a run that it started has not ended."""
    unfinished = launches.unfinished(context.tx, context.workflow)
    its_own = any(launch.conversation_id == context.conversation.id for launch in unfinished)
    return context.turn.kind is TurnKind.QA and its_own


def _words(context: TurnContext, text: str) -> str:
    if context.turn.failure:
        return ""
    if cleaned(text) in ("", transcript.NOTHING):
        # A model often answers beside its last call, and then has nothing to add.
        text = transcript.last_words(context.tx, context.turn) if context.turn.kind is TurnKind.TALK else ""
    return cleaned(text)


def _answer(context: TurnContext, words: str) -> None:
    if context.turn.failure:
        words = f"I could not finish that: {_cause(context)}{_what_stands(context)}"
    _reply(context, words or _no_answer(context))


def _no_answer(context: TurnContext) -> str:
    if not context.turn.calls:
        return "Noted."
    return f"The model looked into that and gave no answer; please ask again.{_what_stands(context)}"


def _what_stands(context: TurnContext) -> str:
    return " Whatever I had already done stands." if context.tools_used - {"read"} else ""


def _reply(context: TurnContext, words: str) -> None:
    """The newest sign that Pulse is working becomes the answer, and any other points to it."""
    if not (address := context.address):
        return
    parts = phrases.in_parts(words, MESSAGE_HOLDS)
    signs = [sign for wakeup in context.wakeups if (sign := _placeholder(context.tx, wakeup))]
    if signs and _is_watched(signs[-1]):
        _rewrite(context, signs.pop(), parts.pop(0), is_answer=True)
    for sign in signs:
        _rewrite(context, sign, "Answered below.")
    for part in parts:
        outbox.post(context.tx, Say(text=part, goal=context.workflow.id, markdown=True), address)


def _is_watched(sign: Message) -> bool:
    """An edit notifies nobody, so one who has waited long, or was told to wait, gets a new message."""
    view = read_view(sign.view)
    working = isinstance(view, Say) and view.text == agent_queue.WORKING
    return working and clock.now() - sign.created_at < STILL_LOOKING


def _report_news(context: TurnContext, words: str) -> None:
    tx, workflow, turn = context.tx, context.workflow, context.turn
    if words and context.address:
        _reply(context, words)
    elif words and any(wakeup.noted for wakeup in context.wakeups):
        log.note(tx, workflow, phrases.one_line(as_plain(words), 400), quiet=turn.kind is TurnKind.FAILED_RUN)
    elif turn.failure or context.address:
        for wakeup in context.wakeups:
            agent_queue.tell_plainly(tx, wakeup)
    if turn.failure:
        what = "a failed run" if turn.kind is TurnKind.FAILED_RUN else "some news"
        log.note(tx, workflow, f"I could not finish looking into {what}: {_cause(context)}", quiet=True)


def _report_check(context: TurnContext) -> None:
    if not context.turn.failure:
        _reply(context, f"My verdict: {context.turn.summary}")
        return
    failed = f"The goal check did not finish: {_cause(context)}"
    if context.address:
        _reply(context, failed)
    else:
        log.note(context.tx, context.workflow, failed, top=True)


def _report_qa(context: TurnContext, words: str) -> None:
    tx, workflow, qa = context.tx, context.workflow, context.conversation
    unverified = awaits_a_run(context)
    if context.turn.failure:
        report = f"QA could not finish: {_cause(context)}"
    elif (unverified or agent_queue.waiting(tx, qa)) and qa.turns < MOST_QA_TURNS:
        return
    else:
        report = phrases.trimmed(as_plain(words) or "QA ended without a report.", 1_500)
    if unverified:
        report += " A run that it started is not verified."
    tx.add(Finding(workflow_id=workflow.id, at=clock.now(), source="QA", text=report))
    _close(tx, qa)
    plain = report if report.startswith("QA ") else f"QA: {report}"
    told = f"QA reports: {agent_queue.quoted(report, 1_600)}"
    if qa.parent_id:
        agent_queue.reply_came(tx, workflow, qa.parent_id, told, plain, qa.address)
    else:
        agent_queue.tell(tx, workflow, plain, qa.address)


def _go_on_reviewing(context: TurnContext) -> None:
    if not reviews.go_on(context):
        return
    if context.conversation.purpose is Purpose.REVIEW:
        _close(context.tx, context.conversation)
    else:
        generations.fold_review(context)


def _end_evaluation(context: TurnContext) -> None:
    if context.turn.failure:
        entry = context.tx.get_one(LogEntry, context.wakeups[0].about)
        because = f"it was not judged, as {_cause(context)}"
        outcomes.record(context.tx, context.workflow, entry, outcomes.CANNOT_TELL, because)
    _close(context.tx, context.conversation)


def _end_plan_review(context: TurnContext) -> None:
    summary = context.turn.summary or ""
    if context.turn.failure:
        summary = f"It did not finish, so the reference map alone decides: {_cause(context)}"
    plan_review.end(
        context.tx, context.workflow, context.tx.get_one(PlanReview, context.wakeups[0].about), summary
    )
    _close(context.tx, context.conversation)


def _end_reflection(context: TurnContext) -> None:
    if context.address:
        failed = f"I could not finish that correction: {_cause(context)}\n\n" if context.turn.failure else ""
        _reply(
            context, failed + reflection.as_it_stands(context.tx, context.workflow, context.wakeups[0].step)
        )
    elif context.turn.failure:
        log.note(
            context.tx, context.workflow, f"A step’s notes were not updated: {_cause(context)}", quiet=True
        )
    # The entries are all that the next one needs.
    transcript.clear(context.tx, context.conversation)
    context.conversation.frame, context.conversation.check_lines = None, []
    context.wakeups[0].text = ""


def _close(tx: Session, conversation: Conversation) -> None:
    conversation.ended_at, conversation.frame = clock.now(), None
    transcript.clear(tx, conversation)
    for wakeup in agent_queue.waiting(tx, conversation):
        tx.delete(wakeup)


def _release_card(context: TurnContext, wakeup: Wakeup) -> None:
    if wakeup.kind is TurnKind.NEWS and wakeup.about:
        decision = context.tx.get_one(Decision, wakeup.about)
        if decision.card_at:
            cards.release(context.tx, context.workflow, decision)


def _cause(context: TurnContext) -> str:
    return f"{context.turn.failure}."


def _placeholder(tx: Session, wakeup: Wakeup) -> Message | None:
    return tx.get(Message, wakeup.placeholder_id) if wakeup.placeholder_id else None


def _rewrite(context: TurnContext, message: Message, text: str, *, is_answer: bool = False) -> None:
    say = Say(text=text, goal=context.workflow.id, markdown=is_answer)
    if read_view(message.view) != say:
        message.view = say.model_dump_json()
        outbox.redraw(context.tx, message, news=is_answer)
