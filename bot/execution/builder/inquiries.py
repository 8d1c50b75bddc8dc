"""`ask_pulse`: a Builder or a step asks, and Pulse answers with a question back or a decision."""

import secrets

from sqlmodel import Session, select

from bot.actions import inquiry_answers
from bot.actions.inquiry_rounds import ASKERS, MOST_ROUNDS, Asking, Round, rounds_of
from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.memory import memory
from bot.spec.bodies import cleaned
from bot.wakeups import agent_queue
from bot.wakeups.model_availability import is_thinking
from bot.workflows import log
from pulse.errors import Conflict, NotAllowed, NotFound, Refusal, TooMany
from storage.queries import first, insert
from storage.tables import Author, Inquiry, NextMove, Section, Source, Token, TurnKind, Workflow

ROUNDS_AN_HOUR = 20


def find(tx: Session, workflow: Workflow, key: str) -> Inquiry:
    if inquiry := _by_key(tx, workflow, key):
        return inquiry
    raise NotFound(f"There is no thread {shown(key)}; use the one that an answer gave.", field="thread")


def receive(tx: Session, workflow: Workflow, asking: Asking, token: Token) -> Inquiry:
    key, text = asking.id or secrets.token_hex(8), cleaned(asking.text)
    inquiry = find(tx, workflow, asking.thread) if asking.thread else _by_key(tx, workflow, key)
    if asking.done:
        if not (inquiry and asking.thread):
            raise Refusal("thread is missing; say which one you are reporting on.", field="thread")
        if asking.owner_said:
            raise Refusal("owner_said cannot go with done; send it with a question.", field="owner_said")
        return inquiry_answers.report(tx, workflow, inquiry, text)
    if inquiry and (same := next((each for each in rounds_of(inquiry) if each.id == key), None)):
        if (same.unmasked or same.asked) not in (asking.text, text):
            raise Conflict(f"id {shown(key)} belongs to another question; give this one its own.", field="id")
        return inquiry
    _require_room(tx, workflow, inquiry)
    if asking.owner_said:
        _keep_direction(tx, workflow, asking.owner_said, token)
    asker = Author.BUILDER if token.builder else Author.WORKFLOW
    inquiry = inquiry or _open(tx, workflow, key, asker, text)
    asked = Round(id=key, at=clock.now(), asked=text, unmasked=asking.text if asking.text != text else None)
    inquiry.rounds = [*inquiry.rounds, asked.model_dump(mode="json")]
    inquiry.levels = sorted({*inquiry.levels, *asking.would})
    inquiry.run = token.run if token.step else None
    inquiry.last_at, inquiry.next_move = clock.now(), NextMove.PULSE
    if is_thinking(tx, workflow) and not workflow.paused_at:
        conversation = agent_queue.goal_conversation(tx, workflow)
        thread = _for_the_agent(inquiry, asking)
        agent_queue.wake(tx, conversation, TurnKind.INQUIRY, thread, about=inquiry.id)
    else:
        inquiry_answers.answer_by_rule(tx, workflow, inquiry)
    return inquiry


def _by_key(tx: Session, workflow: Workflow, key: str) -> Inquiry | None:
    return first(tx, select(Inquiry).where(Inquiry.workflow_id == workflow.id, Inquiry.key == key))


def _open(tx: Session, workflow: Workflow, key: str, asker: Author, text: str) -> Inquiry:
    entry = insert(tx, log.record(tx, workflow, f"{ASKERS[asker]} asked: {phrases.one_line(text, 300)}"))
    inquiry = Inquiry(
        workflow_id=workflow.id, key=key, asker=asker, last_at=clock.now(), log_entry_id=entry.id
    )
    return insert(tx, inquiry)


def _require_room(tx: Session, workflow: Workflow, inquiry: Inquiry | None) -> None:
    if inquiry and inquiry.next_move is NextMove.PULSE:
        raise Conflict("Pulse has not answered the last round yet; wait for it.")
    if inquiry and (inquiry.decision_id or inquiry.report):
        raise Conflict("That thread is over, or has gone to the owner; ask anything new in a new one.")
    if inquiry and len(inquiry.rounds) >= MOST_ROUNDS:
        raise Conflict(f"That thread has had its {MOST_ROUNDS} rounds; act on its last answer.")
    hour_ago = clock.now() - clock.HOUR
    recent = tx.exec(select(Inquiry).where(Inquiry.workflow_id == workflow.id, Inquiry.last_at > hour_ago))
    times = sorted(each.at for thread in recent for each in rounds_of(thread) if each.at > hour_ago)
    if len(times) >= ROUNDS_AN_HOUR:
        wait = times[0] - hour_ago
        sentence = f"Pulse takes {ROUNDS_AN_HOUR} questions an hour; ask again in {phrases.span(wait)}."
        raise TooMany(sentence, retry_after=wait)


def _keep_direction(tx: Session, workflow: Workflow, words: str, token: Token) -> None:
    if not token.for_owner:
        mend = f"the owner makes one with `/pulse connect {workflow.slug}`"
        raise NotAllowed(f"owner_said needs a Builder token made for the owner; {mend}.", field="owner_said")
    line = memory.keep(tx, workflow, Section.PREFERENCES, f"“{words}”", Source.OWNER_VIA_BUILDER)
    line.person = workflow.owner
    log.tell_daily(
        tx, workflow, f"Your Builder passed on, as your words: “{phrases.one_line(words)}”", quiet=True
    )


def _for_the_agent(inquiry: Inquiry, asking: Asking) -> str:
    *earlier, last = rounds_of(inquiry)
    lines = [
        f"Earlier: {agent_queue.quoted(each.asked, 200)} You: {agent_queue.quoted(each.answer, 200)}"
        for each in earlier
    ]
    asker, text = ASKERS[inquiry.asker], agent_queue.quoted(last.asked, 4_000)
    lines.append(f"{asker} asks, in round {len(inquiry.rounds)} of {MOST_ROUNDS}: {text}")
    if inquiry.levels:
        lines.append(f"It says that it would: {', '.join(inquiry.levels)}.")
    if asking.owner_said:
        relayed = agent_queue.quoted(asking.owner_said, 2_000)
        lines.append(
            f"It relays the owner's direction, which memory now has and which approves nothing: {relayed}"
        )
    return "\n".join(lines)
