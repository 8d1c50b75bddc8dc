"""What a published page says. Others may read it, so it has no errors, logs, costs or people."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from bot.alarms import sentences
from bot.alarms.ledger import open_alarms
from bot.alarms.survey import facts_of
from bot.lib import clock, phrases
from bot.memory import focus
from bot.metrics.chart import Chart
from bot.metrics.goal_chart import chart_of
from bot.metrics.status import sentence
from bot.metrics.status.assessment import Assessment, Gap, assessment_of
from bot.metrics.status.rules import judge
from bot.reports.run_message import how_it_went
from bot.workflows.queries import spec_of
from storage.tables import Alarm, AlarmKind, Run, RunStatus, Status, Workflow

MOST_POINTS = 120
MOST_RUNS = 10


@dataclass(frozen=True)
class RunLine:
    route: str
    status: RunStatus
    went: str
    when: str


@dataclass(frozen=True)
class Dashboard:
    name: str
    # None while there is no verdict to give a colour to.
    status: Status | None
    verdict: str
    grounds: str
    held: bool
    as_of: str
    chart: Chart | None
    # Each metric's name, and where it stands.
    supporting: list[tuple[str, str]]
    alarms: list[str]
    # Each area's title, and how it is going.
    focus: list[tuple[str, str]]
    runs: list[RunLine]


def dashboard_of(tx: Session, workflow: Workflow) -> Dashboard:
    assessment, today = assessment_of(workflow), clock.today(workflow.timezone)
    others = [judge(tx, workflow, name) for name in list(spec_of(workflow).metrics)[1:]]
    runs = select(Run).where(Run.workflow_id == workflow.id)
    newest = tx.exec(runs.order_by(col(Run.started_at).desc(), col(Run.id).desc()).limit(MOST_RUNS))
    judged = assessment.metric and not (assessment.provisional or workflow.paused_at)
    now = clock.now().astimezone(ZoneInfo(workflow.timezone))
    return Dashboard(
        name=workflow.name,
        status=workflow.status if judged else None,
        verdict=sentence.verdict(workflow),
        grounds=_unavailable(assessment) or sentence.grounds(workflow),
        held=bool(workflow.held_at and not workflow.paused_at),
        as_of=f"{now.day} {now:%B %Y, %H:%M} ({workflow.timezone})",
        chart=chart_of(tx, workflow, assessment, MOST_POINTS),
        supporting=[
            (_words(each.metric), _unavailable(each) or sentence.describe(workflow, each)) for each in others
        ],
        alarms=[_alarm(workflow, alarm) for alarm in open_alarms(tx, workflow)],
        focus=[
            (area.title, f"{focus.STATES[area.state]}, until {phrases.day(area.ends_on, today)}")
            for area in focus.open_areas(tx, workflow)
        ],
        runs=[
            RunLine(run.route, run.status, how_it_went(run), _when(workflow, run.started_at))
            for run in newest
        ],
    )


def _unavailable(assessment: Assessment) -> str | None:
    """Says that a metric could not be measured, without the reason, which is a program's error."""
    metric = _words(assessment.metric)
    return f"{metric} could not be measured." if assessment.gap is Gap.UNAVAILABLE else None


def _alarm(workflow: Workflow, alarm: Alarm) -> str:
    facts = facts_of(alarm)
    if alarm.kind is AlarmKind.NOT_MEASURED and facts.detail:
        return f"The workflow could not measure {_words(alarm.subject)}."
    bare = Alarm.model_validate(alarm, update={"facts": facts.model_dump_json(exclude={"detail"})})
    # A file is read long after it is written, when "2 hours ago" would be wrong.
    return sentences.account(workflow, bare, ago=lambda moment: f"on {_when(workflow, moment)}")


def _when(workflow: Workflow, moment: datetime) -> str:
    local = moment.astimezone(ZoneInfo(workflow.timezone))
    return f"{phrases.day(local.date(), clock.today(workflow.timezone))} at {local:%H:%M}"


def _words(metric: str | None) -> str:
    return (metric or "").replace("_", " ")
