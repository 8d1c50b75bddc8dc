"""A hold stops the runs that Pulse starts. Anyone who steers may set one; only the owner lifts it."""

from sqlmodel import Session

from bot.decisions import cards
from bot.decisions.lifecycle import withdraw
from bot.decisions.models import Option, Question, actions_of
from bot.decisions.questions import Prepared, ask
from bot.lib import clock
from bot.messages import people
from bot.policy.card_text import question
from bot.runs import launches, remote_waits
from bot.spec.actions import LiftHold
from bot.spec.plan import starts_elsewhere
from bot.workflows import log
from bot.workflows.queries import spec_of
from pulse.errors import Conflict
from storage.tables import Author, Decision, Workflow

ELSEWHERE = "Whatever starts elsewhere goes on: I cannot stop that."


def require_free(workflow: Workflow) -> None:
    if workflow.held_at or workflow.paused_at:
        state = "paused" if workflow.paused_at else "on hold"
        raise Conflict(f"{workflow.name} is {state}, so I start nothing; its owner lifts that with `resume`.")


def hold(tx: Session, workflow: Workflow, person: str | None, why: str | None = None) -> None:
    """Puts a workflow on hold, for a person or for Pulse. Unless the owner did it, a card asks to lift it."""
    if workflow.held_at:
        raise Conflict(f"{workflow.name} is already on hold.")
    workflow.held_at = clock.now()
    launches.stop(tx, workflow, "the workflow was put on hold")
    log.record(tx, workflow, "Put the workflow on hold", person=person, why=why).by_pulse = person is None
    if person is None:
        ask_to_lift(tx, workflow, f"I put it on hold: {why}", Author.PULSE)
    elif person not in (workflow.owner, workflow.on_duty):
        name = people.person(tx, person).name or "A collaborator"
        ask_to_lift(tx, workflow, f"{name} put it on hold.", Author.RULE)


def ask_to_lift(tx: Session, workflow: Workflow, cause: str, asker: Author) -> None:
    words, lift = question(workflow, LiftHold())
    lines = [words, cause]
    if remote_step := remote_waits.under_way(tx, workflow):
        lines.append(remote_waits.cannot_stop(remote_step))
    if starts_elsewhere(spec_of(workflow)):
        lines.append(ELSEWHERE)
    asked = Question(question="\n".join(lines), options=[lift], blocks="the runs that I start")
    prepared = Prepared([Option(label=lift, action=LiftHold())], owner_only=True)
    ask(tx, workflow, asked, asker, prepared)


def lift(tx: Session, workflow: Workflow, person: str) -> None:
    workflow.held_at = None
    log.record(tx, workflow, "Lifted the hold", person=person)
    for decision in filter(is_about_a_hold, cards.open_decisions(tx, workflow)):
        withdraw(tx, workflow, decision, "The hold was lifted.")


def is_about_a_hold(decision: Decision) -> bool:
    return any(isinstance(action, LiftHold) for action in actions_of(decision))
