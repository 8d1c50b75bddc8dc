"""Takes a question's default when its time is up, if it is a plain run and a person could have said no."""

from sqlmodel import Session

from bot.decisions import cards
from bot.decisions.models import BY_DEFAULT, Answer, quoted
from bot.lib import clock
from bot.workflows import log, uptime
from bot.workflows.budget import past_budget
from bot.workflows.queries import spec_of
from storage.tables import Decision, DecisionState, Workflow


def in_force(tx: Session, workflow: Workflow) -> bool:
    free = not (workflow.held_at or workflow.paused_at or past_budget(tx, workflow))
    return free and spec_of(workflow).autonomy.run == "auto"


def delivered(tx: Session, decision_id: int) -> None:
    """Starts a default's time, now that its card is in the owner's DM. The time on its way is given back."""
    decision = tx.get_one(Decision, decision_id)
    if decision.default_at and not decision.delivered_at:
        decision.delivered_at = clock.now()
        decision.default_at += clock.now() - decision.created_at


def fall_due(tx: Session, workflow: Workflow, decision: Decision) -> None:
    _give_back_lost_time(tx, decision)
    due, heard = cards.default_due(decision), uptime.last_sign(tx, uptime.HEARING)
    # A socket can be dead for a while unnoticed, so wait for a sign that it worked after the deadline.
    if due is None or heard is None or heard < due:
        return
    if not in_force(tx, workflow):
        decision.default_at = None
        return
    decision.answer = Answer(option=decision.default_option, by=BY_DEFAULT).model_dump_json()
    cards.close(tx, workflow, decision, DecisionState.ANSWERED, None)
    said = f"{quoted(decision)} → {decision.default_option}"
    log.record(tx, workflow, f"By default, with no answer in time: {said}", decision=decision, judged=True)
    log.tell_daily(tx, workflow, f"With no answer in time, the default was taken: {said}")


def _give_back_lost_time(tx: Session, decision: Decision) -> None:
    """Time in which no click could have arrived does not count, and the card shows the new deadline."""
    if not (decision.default_at and decision.delivered_at):
        return
    if outages := uptime.outages_since(tx, decision.delivered_at, deaf=True):
        decision.default_at = uptime.extended(tx, decision.delivered_at, decision.default_at, deaf=True)
        # From here on only later outages count.
        decision.delivered_at = outages[-1].ended_at
