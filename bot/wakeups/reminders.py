"""Reminders: a message for a person, or a wake-up for the agent, at a time to come."""

from collections.abc import Sequence

from sqlmodel import Session, col, delete, select

from bot.lib import clock, phrases
from bot.messages import outbox
from bot.messages.outbox import Address
from bot.messages.people import person
from bot.messages.views import Say
from bot.wakeups import agent_queue
from bot.workflows.access import Role, role
from bot.workflows.queries import own_row
from pulse.errors import PERSON, Conflict, Refusal
from storage.queries import count, insert
from storage.tables import Reminder, Via, Workflow

MOST_WAITING = 20
# A wake-up can set the next, so without this the agent could keep itself awake.
MOST_A_DAY = 30
FURTHEST = 366 * clock.DAY
LATE = 10 * clock.MINUTE


def waiting(tx: Session, workflow: Workflow) -> Sequence[Reminder]:
    its = select(Reminder).where(Reminder.workflow_id == workflow.id, col(Reminder.due_at).is_not(None))
    return tx.exec(its.order_by(col(Reminder.due_at), col(Reminder.id))).all()


def add(tx: Session, workflow: Workflow, reminder: Reminder) -> Reminder:
    now, its = clock.now(), col(Reminder.workflow_id) == workflow.id
    if not (reminder.due_at and now < reminder.due_at <= now + FURTHEST):
        raise Refusal("Give a time that is still to come, and within a year.")
    others = waiting(tx, workflow)
    for other in others:
        if (other.text, other.due_at, other.person) == (reminder.text, reminder.due_at, reminder.person):
            return other
    if len(others) >= MOST_WAITING:
        raise Refusal(f"{MOST_WAITING} reminders are waiting, which is the most; cancel one first.")
    tx.exec(
        delete(Reminder).where(its, col(Reminder.due_at).is_(None), col(Reminder.set_at) < now - clock.DAY)
    )
    if count(tx, select(Reminder.id).where(its, Reminder.set_at >= now - clock.DAY)) >= MOST_A_DAY:
        raise Refusal(f"{MOST_A_DAY} reminders were set in the last day, which is the most.")
    return insert(tx, reminder)


def cancel(tx: Session, workflow: Workflow, reminder_id: int, user_id: str | None) -> None:
    """A person's reminder is cancelled only at their word, or the owner's."""
    reminder = own_row(tx, workflow, Reminder, reminder_id)
    if not (reminder and reminder.due_at):
        raise Conflict("That reminder is no longer waiting, so nothing was changed.")
    if reminder.person and user_id not in (reminder.person, workflow.owner):
        raise Conflict("That reminder is someone else’s, so only they or the owner can cancel it.")
    _settle(reminder)


def give(tx: Session, reminder_id: int) -> None:
    reminder = tx.get(Reminder, reminder_id)
    if not (reminder and (due_at := reminder.due_at) and due_at <= clock.now()):
        return
    workflow, text = tx.get_one(Workflow, reminder.workflow_id), reminder.text
    _settle(reminder)
    address = Address.read(reminder.address) if reminder.address else None
    if not reminder.person:
        _wake(tx, workflow, reminder, text, address)
        return
    late = f" (It was due {phrases.ago(due_at)}.)" * (clock.now() - due_at > LATE)
    # It is the person's own, so it outlasts the goal and their part in it.
    goal = workflow.id if _steers(tx, workflow, reminder.person) and not workflow.archived_at else None
    if goal and address and address.via is Via.CHANNEL and not workflow.private:
        # Only a mention notifies someone in a channel.
        said = Say(text=f"{PERSON}, a reminder: {text}{late}", people=[reminder.person], goal=goal)
        outbox.post(tx, said, address)
    else:
        outbox.tell(tx, reminder.person, Say(text=f"A reminder: {text}{late}", goal=goal))


def _wake(tx: Session, workflow: Workflow, reminder: Reminder, text: str, asked_at: Address | None) -> None:
    if workflow.archived_at:
        return
    told = f"It is time for what you noted {phrases.ago(reminder.set_at)}: {agent_queue.quoted(text)}"
    plain = f"I meant to look at this now, and have not: {text}"
    address = _still_read(tx, workflow, asked_at).stored if asked_at else None
    fields = {"address": address, "prompted_by": reminder.prompted_by}
    if not agent_queue.news(tx, workflow, told, noted=True, plain=plain, **fields):
        agent_queue.tell(tx, workflow, plain, address)


def _still_read(tx: Session, workflow: Workflow, address: Address) -> Address:
    """Where it was asked for, or else the DM of whoever is on duty, if nobody would read it there."""
    user_id = address.user_id
    gone = user_id and (not _steers(tx, workflow, user_id) or workflow.owner == user_id != workflow.on_duty)
    if gone or (address.via is Via.CHANNEL and workflow.private):
        return Address(Via.DM, workflow.on_duty)
    return address


def _steers(tx: Session, workflow: Workflow, user_id: str) -> bool:
    return role(person(tx, user_id), workflow) >= Role.COLLABORATOR


def _settle(reminder: Reminder) -> None:
    """Its row stays for a day, to be counted."""
    reminder.due_at, reminder.text = None, ""
