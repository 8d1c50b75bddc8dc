"""People's answers to what an alarm asks: whether a number is real, and whether a run took place."""

from sqlmodel import Session, col, select

from bot.alarms.ledger import open_alarms
from bot.alarms.survey import facts_of
from bot.metrics import anomaly_answers
from bot.runs import runs
from bot.workflows import log
from pulse.errors import Conflict
from storage.queries import first
from storage.tables import AlarmKind, AnomalyAnswer, Person, Run, RunStatus, Workflow


def answer_unusual(tx: Session, workflow: Workflow, metric: str, who: Person, said: AnomalyAnswer) -> None:
    anomaly_answers.answer(tx, workflow, metric, said, who.id)
    for alarm in open_alarms(tx, workflow):
        if (alarm.kind, alarm.subject) == (AlarmKind.UNUSUAL, metric):
            alarm.dropped = _said(who, anomaly_answers.SAID[said])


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
