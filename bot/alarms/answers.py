"""People's answers to what an alarm asks: whether a number or a run is real, and whether a run took place."""

from sqlmodel import Session, col, select, update

from bot.alarms.ledger import open_alarms
from bot.alarms.survey import facts_of
from bot.metrics import anomaly_answers
from bot.runs import runs
from bot.workflows import log
from pulse.errors import Conflict
from storage.queries import first
from storage.tables import AlarmKind, AnomalyAnswer, Person, Route, Run, RunStatus, Workflow
from storage.tables.runs import COMPARED, FailureState


def answer_unusual(tx: Session, workflow: Workflow, metric: str, who: Person, said: AnomalyAnswer) -> None:
    anomaly_answers.answer(tx, workflow, metric, said, who.id)
    for alarm in open_alarms(tx, workflow):
        if (alarm.kind, alarm.subject) == (AlarmKind.UNUSUAL, metric):
            alarm.dropped = _said(who, anomaly_answers.SAID[said])


def answer_unusual_run(
    tx: Session, workflow: Workflow, alarm_id: int, who: Person, said: AnomalyAnswer
) -> None:
    """Closes the alarm for the rest of its spell. As the new normal, the spell starts the route's history."""
    alarm = next((each for each in open_alarms(tx, workflow) if each.id == alarm_id), None)
    if alarm is None or alarm.kind is not AlarmKind.UNUSUAL_RUN or said is AnomalyAnswer.BROKEN:
        raise Conflict("That run is no longer in question, so nothing was changed.")
    if said is AnomalyAnswer.NEW_NORMAL:
        since = facts_of(alarm).since
        its = col(Route.workflow_id) == workflow.id, col(Route.name) == alarm.subject
        tx.exec(update(Route).where(*its).values(usual_from=since))
        spell = (
            col(Run.workflow_id) == workflow.id,
            col(Run.route) == alarm.subject,
            col(Run.ended_at) >= since,
        )
        compared = col(Run.failure_state).in_(COMPARED)
        tx.exec(update(Run).where(*spell, compared).values(failure_state=FailureState.USUAL))
    words, which = anomaly_answers.SAID[said], alarm.subject or "the workflow"
    alarm.dropped = _said(who, words)
    log.record(tx, workflow, f"Said of an unusual run of {which} that {words}", person=who.id)


def confirm_run(tx: Session, workflow: Workflow, alarm_id: int | None, who: Person) -> None:
    """Records that a run went well, in place of the report that could not arrive while Pulse was down."""
    alarm = next((each for each in open_alarms(tx, workflow) if each.id == alarm_id), None)
    if alarm is None or not (facts := facts_of(alarm)).lost_at:
        raise Conflict("That run is no longer in question, so nothing was changed.")
    if alarm.kind is AlarmKind.STUCK:
        its = Run.workflow_id == workflow.id, Run.route == alarm.subject, Run.started_at == facts.since
        if key := first(tx, select(Run.key).where(*its, col(Run.ended_at).is_(None))):
            report = runs.RunReport(id=key, status=RunStatus.SUCCEEDED, ended_at=facts.lost_at)
            runs.record(tx, workflow, report, quietly=True)
    else:
        alarm.ran_at = facts.lost_at
    alarm.dropped = _said(who, "the run went well")
    which = alarm.subject or "the workflow"
    log.record(tx, workflow, f"Confirmed a run of {which} that Pulse was down for", person=who.id)


def _said(who: Person, what: str) -> str:
    return f"{who.name or 'someone'} said that {what}"
