"""A hold stops the runs that Pulse starts. Anyone who steers may set one; only the owner lifts it."""

from sqlmodel import Session

from bot import clock, log, outbox
from bot.actions.describing import question
from bot.actions.models import LiftHold
from bot.decisions import cards
from bot.decisions.asking import Prepared, ask
from bot.decisions.following import withdraw
from bot.decisions.models import Option, Question, options_of
from bot.errors import Conflict
from bot.workflows import launches
from storage.tables import Author, Decision, Workflow


def require_free(workflow: Workflow) -> None:
    if workflow.held_at or workflow.paused_at:
        state = "paused" if workflow.paused_at else "on hold"
        raise Conflict(f"{workflow.name} is {state}, so I start nothing; its owner lifts that with `resume`.")


def hold(tx: Session, workflow: Workflow, person: str | None, why: str | None = None) -> None:
    """With no person it is Pulse's own doing. Unless it is the owner's, it is a card until it is lifted."""
    if workflow.held_at:
        raise Conflict(f"{workflow.name} is already on hold.")
    workflow.held_at = clock.now()
    launches.stop(tx, workflow, person, "the workflow was put on hold")
    log.record(tx, workflow, "Put the workflow on hold", person=person, why=why).by_pulse = person is None
    outbox.changed(tx, "goal", workflow.id)
    if person != workflow.owner:
        words, lift = question(workflow, LiftHold())
        reason = f"I put it on hold: {why}" if person is None else "A collaborator put it on hold."
        elsewhere = "Whatever starts elsewhere goes on: I cannot stop that."
        asked = Question(
            question=f"{words}\n{reason}\n{elsewhere}", options=[lift], blocks="the runs that I start"
        )
        prepared = Prepared([Option(label=lift, action=LiftHold())], owner_only=True)
        ask(tx, workflow, asked, Author.RULE if person else Author.PULSE, prepared)


def lift(tx: Session, workflow: Workflow, person: str) -> None:
    workflow.held_at = None
    log.record(tx, workflow, "Lifted the hold", person=person)
    outbox.changed(tx, "goal", workflow.id)
    for decision in filter(is_about_a_hold, cards.open_decisions(tx, workflow)):
        withdraw(tx, workflow, decision, "The hold was lifted.")


def is_about_a_hold(decision: Decision) -> bool:
    return any(isinstance(option.action, LiftHold) for option in options_of(decision))
