"""The doctor's look at the store, and at the goals in it."""

from collections.abc import Iterator

from sqlmodel import Session, col, select

from bot.admin.store import whereabouts
from bot.config.settings import Settings
from bot.execution.connectors.requirements import MAY_USE_A_CONNECTOR, needs
from bot.lib import phrases
from bot.messages.people import admins
from bot.runs import polls
from bot.workflows.queries import active, spec_of
from handlers.doctor.findings import Finding, Health
from storage.queries import count
from storage.tables import Membership, Message, Person, Workflow


def examine_store(tx: Session, settings: Settings) -> list[Finding]:
    holds = f"{whereabouts(settings)} holds {phrases.counted(count(tx, active()), 'goal')}."
    database = Finding("Database", Health.GOOD, holds)
    return [database, *_outbox(tx), *_people(tx, settings), *_connectors(tx, settings)]


def _outbox(tx: Session) -> list[Finding]:
    overdue = col(Message.due_at).is_not(None), col(Message.ts).is_(None), Message.attempts > 0
    waiting = count(tx, select(Message.id).where(*overdue))
    says = f"Slack has not taken {phrases.counted(waiting, 'message')} yet; the server’s log says why."
    return [Finding("Outbox", Health.BROKEN, says)] if waiting else []


def _people(tx: Session, settings: Settings) -> Iterator[Finding]:
    gone = col(Person.membership).in_([Membership.DEACTIVATED, Membership.OUTSIDER])
    for goal in tx.exec(active().where(col(Workflow.owner).in_(select(Person.id).where(gone)))):
        says = f"The owner of {goal.name} is not a full, active member"
        yield Finding("Owner", Health.BROKEN, f"{says}; `/pulse transfer {goal.slug} @someone`.")
    # Those of PULSE_ADMINS are stored only when the server starts.
    if not (settings.pulse_admins or admins(tx)):
        yield Finding("Admins", Health.NOTE, "Pulse knows none to tell of trouble; name one in PULSE_ADMINS.")


def _connectors(tx: Session, settings: Settings) -> Iterator[Finding]:
    for goal in tx.exec(active().where(~col(Workflow.private), MAY_USE_A_CONNECTOR)).all():
        for need in needs(spec_of(goal), settings):
            yield Finding("Connectors", Health.NOTE, f"{goal.name}: {need}")
        for trouble in polls.troubles(tx, goal):
            yield Finding("Connectors", Health.BROKEN, f"{goal.name}: {trouble}")
