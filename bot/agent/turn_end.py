"""What follows from a turn's end. A turn that failed says so wherever its result was awaited."""

from sqlmodel import Session

from bot.actions import inquiry_answers
from bot.agent import generations, outcomes, reviews, transcript
from bot.agent.turn_context import Scene
from bot.decisions import cards
from bot.lib import clock, phrases
from bot.lib.markdown import as_plain
from bot.memory import reflection
from bot.messages import outbox
from bot.messages.views import Say, read_show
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
    Wake,
)

MESSAGE_HOLDS = 8_000
MOST_QA_TURNS = 4
STILL_LOOKING = 2 * clock.MINUTE


def follow(scene: Scene, text: str) -> None:
    tx, turn = scene.tx, scene.turn
    words = _words(scene, text)
    turn.summary = turn.summary or phrases.trimmed(words, 2_000) or None
    for wake in scene.wakes:
        _release_card(scene, wake)
    if turn.kind is TurnKind.HAND_OVER:
        generations.start_next(tx, scene.workflow, scene.conversation, words or None)
    elif turn.kind is TurnKind.TALK:
        _answer(scene, words)
    elif turn.kind is TurnKind.CHECK:
        _report_check(scene)
    elif turn.kind is TurnKind.QA:
        _report_qa(scene, words)
    elif turn.kind is TurnKind.EVALUATION:
        _end_evaluation(scene)
    elif turn.kind is TurnKind.INQUIRY:
        inquiry_answers.answer_by_rule(tx, scene.workflow, scene.inquiry)
    elif turn.kind is TurnKind.REQUEST:
        said = (
            f"I could not finish that: {_cause(scene)}"
            if turn.failure
            else as_plain(words) or _no_answer(scene)
        )
        shared_goals.answer_shared_goal(tx, scene.workflow, scene.wakes[0], said)
    elif turn.kind is TurnKind.CARRY_OUT:
        inquiry_answers.carried_out(tx, scene.workflow, scene.inquiry, turn.began_at)
    elif turn.kind is TurnKind.PLAN_REVIEW:
        _end_plan_review(scene)
    elif turn.kind is TurnKind.REFLECTION:
        _end_reflection(scene)
    elif scene.is_review:
        _go_on_reviewing(scene)
    else:
        _report_news(scene, words)


def waiting_for_the_model(scene: Scene) -> None:
    """Whoever has written is told at once, and no card or result waits for words that are not coming."""
    for wake in (*scene.wakes, *agent_queue.waiting(scene.tx, scene.conversation)):
        _release_card(scene, wake)
        agent_queue.tell_plainly(scene.tx, wake)
        if wake.kind is TurnKind.INQUIRY:
            inquiry_answers.answer_by_rule(scene.tx, scene.workflow, scene.tx.get_one(Inquiry, wake.about))
        if wake.kind is TurnKind.CARRY_OUT:
            began_at = scene.turn.began_at if wake.turn_id else None
            inquiry_answers.carried_out(
                scene.tx, scene.workflow, scene.tx.get_one(Inquiry, wake.about), began_at
            )
        if wake.kind is TurnKind.PLAN_REVIEW:
            plan_review.release_runs(scene.tx, scene.workflow)
        if placeholder := _placeholder(scene.tx, wake):
            _rewrite(scene, placeholder, agent_queue.MODEL_DOWN)


def awaits_a_run(scene: Scene) -> bool:
    """Whether this is QA, and a run that it started has not ended."""
    unfinished = launches.unfinished(scene.tx, scene.workflow)
    its_own = any(launch.conversation_id == scene.conversation.id for launch in unfinished)
    return scene.turn.kind is TurnKind.QA and its_own


def _words(scene: Scene, text: str) -> str:
    if scene.turn.failure:
        return ""
    if cleaned(text) in ("", transcript.NOTHING):
        # A model often answers beside its last call, and then has nothing to add.
        text = transcript.last_words(scene.tx, scene.turn) if scene.turn.kind is TurnKind.TALK else ""
    return cleaned(text)


def _answer(scene: Scene, words: str) -> None:
    if scene.turn.failure:
        words = f"I could not finish that: {_cause(scene)}{_what_stands(scene)}"
    _reply(scene, words or _no_answer(scene))


def _no_answer(scene: Scene) -> str:
    if not scene.turn.calls:
        return "Noted."
    return f"The model looked into that and gave no answer; please ask again.{_what_stands(scene)}"


def _what_stands(scene: Scene) -> str:
    return " Whatever I had already done stands." if scene.tools_used - {"read"} else ""


def _reply(scene: Scene, words: str) -> None:
    """The newest sign that Pulse is working becomes the answer, and any other points to it."""
    if not (address := scene.address):
        return
    parts = phrases.in_parts(words, MESSAGE_HOLDS)
    signs = [sign for wake in scene.wakes if (sign := _placeholder(scene.tx, wake))]
    if signs and _is_watched(signs[-1]):
        _rewrite(scene, signs.pop(), parts.pop(0), is_answer=True)
    for sign in signs:
        _rewrite(scene, sign, "Answered below.")
    for part in parts:
        outbox.post(scene.tx, Say(text=part, goal=scene.workflow.id, markdown=True), address)


def _is_watched(sign: Message) -> bool:
    """An edit notifies nobody, so one who has waited long, or was told to wait, gets a new message."""
    show = read_show(sign.show)
    working = isinstance(show, Say) and show.text == agent_queue.WORKING
    return working and clock.now() - sign.created_at < STILL_LOOKING


def _report_news(scene: Scene, words: str) -> None:
    tx, workflow, turn = scene.tx, scene.workflow, scene.turn
    if words and scene.address:
        _reply(scene, words)
    elif words and any(wake.noted for wake in scene.wakes):
        log.note(tx, workflow, phrases.one_line(as_plain(words), 400), quiet=turn.kind is TurnKind.FAILED_RUN)
    elif turn.failure or scene.address:
        for wake in scene.wakes:
            agent_queue.tell_plainly(tx, wake)
    if turn.failure:
        what = "a failed run" if turn.kind is TurnKind.FAILED_RUN else "some news"
        log.note(tx, workflow, f"I could not finish looking into {what}: {_cause(scene)}", quiet=True)


def _report_check(scene: Scene) -> None:
    if not scene.turn.failure:
        _reply(scene, f"My verdict: {scene.turn.summary}")
        return
    failed = f"The goal check did not finish: {_cause(scene)}"
    if scene.address:
        _reply(scene, failed)
    else:
        log.note(scene.tx, scene.workflow, failed, top=True)


def _report_qa(scene: Scene, words: str) -> None:
    tx, workflow, qa = scene.tx, scene.workflow, scene.conversation
    unverified = awaits_a_run(scene)
    if scene.turn.failure:
        report = f"QA could not finish: {_cause(scene)}"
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


def _go_on_reviewing(scene: Scene) -> None:
    if not reviews.go_on(scene):
        return
    if scene.conversation.purpose is Purpose.REVIEW:
        _close(scene.tx, scene.conversation)
    else:
        generations.fold_review(scene)


def _end_evaluation(scene: Scene) -> None:
    if scene.turn.failure:
        entry = scene.tx.get_one(LogEntry, scene.wakes[0].about)
        because = f"it was not judged, as {_cause(scene)}"
        outcomes.record(scene.tx, scene.workflow, entry, outcomes.CANNOT_TELL, because)
    _close(scene.tx, scene.conversation)


def _end_plan_review(scene: Scene) -> None:
    summary = scene.turn.summary or ""
    if scene.turn.failure:
        summary = f"It did not finish, so the reference map alone decides: {_cause(scene)}"
    plan_review.end(scene.tx, scene.workflow, scene.tx.get_one(PlanReview, scene.wakes[0].about), summary)
    _close(scene.tx, scene.conversation)


def _end_reflection(scene: Scene) -> None:
    if scene.address:
        failed = f"I could not finish that correction: {_cause(scene)}\n\n" if scene.turn.failure else ""
        _reply(scene, failed + reflection.as_it_stands(scene.tx, scene.workflow, scene.wakes[0].step))
    elif scene.turn.failure:
        log.note(scene.tx, scene.workflow, f"A step’s notes were not updated: {_cause(scene)}", quiet=True)
    # The entries are all that the next one needs.
    transcript.clear(scene.tx, scene.conversation)
    scene.conversation.frame, scene.conversation.check_lines = None, []
    scene.wakes[0].text = ""


def _close(tx: Session, conversation: Conversation) -> None:
    conversation.ended_at, conversation.frame = clock.now(), None
    transcript.clear(tx, conversation)
    for wake in agent_queue.waiting(tx, conversation):
        tx.delete(wake)


def _release_card(scene: Scene, wake: Wake) -> None:
    if wake.kind is TurnKind.NEWS and wake.about:
        decision = scene.tx.get_one(Decision, wake.about)
        if decision.card_at:
            cards.release(scene.tx, scene.workflow, decision)


def _cause(scene: Scene) -> str:
    return f"{scene.turn.failure}."


def _placeholder(tx: Session, wake: Wake) -> Message | None:
    return tx.get(Message, wake.placeholder_id) if wake.placeholder_id else None


def _rewrite(scene: Scene, message: Message, text: str, *, is_answer: bool = False) -> None:
    say = Say(text=text, goal=scene.workflow.id, markdown=is_answer)
    if read_show(message.show) != say:
        message.show = say.model_dump_json()
        outbox.redraw(scene.tx, message, news=is_answer)
