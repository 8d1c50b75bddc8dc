"""What follows from a turn's end. A turn that failed says so wherever its result was awaited."""

from sqlmodel import Session

from bot import clock, log, outbox, phrases
from bot.agent import generations, reviews, transcript, waking
from bot.agent.scene import Scene
from bot.decisions import cards
from bot.outbox import Address
from bot.reports import cleaned
from bot.shows import Say, read_show
from bot.workflows import launches
from storage.tables import Conversation, Decision, Finding, Message, Purpose, TurnKind, Wake

# What the model is told to end with when it has nothing to say.
NOTHING = "-"
MESSAGE_HOLDS = 8_000
MOST_QA_TURNS = 4


def follow(scene: Scene, text: str) -> None:
    tx, workflow, turn = scene.tx, scene.workflow, scene.turn
    words = "" if turn.failure or cleaned(text) == NOTHING else cleaned(text)
    turn.summary = turn.summary or words[:2_000] or None
    _release_cards(scene)
    if turn.kind is TurnKind.HAND_OVER:
        generations.start_next(tx, workflow, scene.conversation, words or None)
    elif turn.kind is TurnKind.QA:
        _report_qa(scene, words)
    elif turn.kind is TurnKind.EVALUATION:
        _close(tx, scene.conversation)
    elif turn.kind.startswith("review"):
        if reviews.go_on(scene) and scene.conversation.purpose is Purpose.REVIEW:
            _close(tx, scene.conversation)
    elif turn.kind is TurnKind.CHECK:
        _report_check(scene)
    elif address := scene.address:
        _reply(
            scene, address, f"I could not finish that: {_cause(scene)}" if turn.failure else words or "Noted."
        )
    elif words and any(wake.noted for wake in scene.wakes):
        log.note(tx, workflow, phrases.one_line(words, 400), quiet=turn.kind is TurnKind.FAILED_RUN)


def waiting_for_the_model(scene: Scene) -> None:
    """Whoever has written is told at once, and no card waits for advice that is not coming."""
    _release_cards(scene)
    for wake in (*scene.wakes, *waking.waiting(scene.tx, scene.conversation)):
        if placeholder := _placeholder(scene.tx, wake):
            _rewrite(scene.tx, placeholder, Say(text=waking.MODEL_DOWN, goal=scene.workflow.id))


def _reply(scene: Scene, address: Address, words: str) -> None:
    parts = [Say(text=part, goal=scene.workflow.id) for part in phrases.in_parts(words, MESSAGE_HOLDS)]
    for wake in scene.wakes:
        # An edit notifies nobody, so after a long wait the answer is a message of its own.
        if placeholder := _placeholder(scene.tx, wake):
            prompt = parts and clock.now() - wake.at < 2 * clock.MINUTE
            _rewrite(
                scene.tx,
                placeholder,
                parts.pop(0) if prompt else Say(text="Answered below.", goal=scene.workflow.id),
            )
    for part in parts:
        outbox.post(scene.tx, part, address)


def _report_check(scene: Scene) -> None:
    failed = f"The goal check did not finish: {_cause(scene)}" if scene.turn.failure else None
    if address := scene.address:
        _reply(scene, address, failed or f"My verdict: {scene.turn.summary}")
    elif failed:
        log.note(scene.tx, scene.workflow, failed, top=True)


def _report_qa(scene: Scene, words: str) -> None:
    tx, workflow, qa = scene.tx, scene.workflow, scene.conversation
    unverified = any(launch.conversation_id == qa.id for launch in launches.unfinished(tx, workflow))
    if (unverified or waking.waiting(tx, qa)) and not scene.turn.failure and qa.turns < MOST_QA_TURNS:
        return
    report = (
        f"QA could not finish: {_cause(scene)}"
        if scene.turn.failure
        else phrases.trimmed(words or "QA found nothing to report.", 1_500)
    )
    report += " A run that it started is not verified." * unverified
    tx.add(Finding(workflow_id=workflow.id, at=clock.now(), source="QA", text=report))
    _close(tx, qa)
    if not (
        qa.parent_id
        and waking.news(
            tx, workflow, f"QA reports: {waking.quoted(report, 1_600)}", address=qa.address, noted=True
        )
    ):
        if qa.address:
            outbox.post(tx, Say(text=f"QA: {report}", goal=workflow.id), Address.read(qa.address))
        else:
            log.note(tx, workflow, f"QA: {phrases.one_line(report, 400)}")


def _close(tx: Session, conversation: Conversation) -> None:
    conversation.ended_at, conversation.frame = clock.now(), None
    transcript.clear(tx, conversation)
    for wake in waking.waiting(tx, conversation):
        tx.delete(wake)


def _release_cards(scene: Scene) -> None:
    for wake in scene.wakes:
        if wake.kind is TurnKind.NEWS and wake.about:
            cards.release(scene.tx, scene.workflow, scene.tx.get_one(Decision, wake.about))


def _cause(scene: Scene) -> str:
    return (scene.turn.failure or "").rstrip(".") + "."


def _placeholder(tx: Session, wake: Wake) -> Message | None:
    return tx.get(Message, wake.placeholder_id) if wake.placeholder_id else None


def _rewrite(tx: Session, message: Message, say: Say) -> None:
    if read_show(message.show) != say:
        message.show = say.model_dump_json()
        outbox.redraw(tx, message)
