"""Reads what the surveys of many workflows need, in a few queries for them all."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import bindparam, exists
from sqlalchemy.orm import aliased
from sqlmodel import Session, and_, col, or_, select

from bot.alarms import recent_runs
from bot.alarms.recent_runs import IS_AWAITED
from bot.alarms.survey import EVER, ZONE_CARD, Failure, KnownRoute, Survey, ZoneCard
from bot.decisions.models import actions_of
from bot.lib import clock
from bot.metrics.readings import bad_readings, doubts
from bot.metrics.readings.latest import latest_of_all
from bot.spec.actions import SetScheduleZone
from bot.workflows import uptime
from bot.workflows.queries import spec_of
from storage.queries import rows
from storage.tables import (
    Alarm,
    AlarmKind,
    Anomaly,
    Author,
    Decision,
    DecisionKey,
    DecisionState,
    Route,
    Run,
    RunStatus,
    Workflow,
)
from storage.tables.alarms import Pause
from storage.tables.connectors import RemoteStep, RemoteStepState
from storage.tables.runs import IS_FAILURE, NEVER_HEARD, FailureState

_ALARMS = (
    select(Alarm)
    .where(
        col(Alarm.workflow_id).in_(bindparam("workflows")),
        or_(
            col(Alarm.closed_at).is_(None),
            col(Alarm.closed_at) > bindparam("since"),
            ~col(Alarm.told),
            col(Alarm.ran_at).is_not(None),
        ),
    )
    .order_by(col(Alarm.id))
)
_PAUSES = (
    select(Pause).where(col(Pause.workflow_id).in_(bindparam("workflows"))).order_by(col(Pause.began_at))
)
_ANOMALIES = select(Anomaly).where(
    col(Anomaly.workflow_id).in_(bindparam("workflows")), ~col(Anomaly.ended), col(Anomaly.answer).is_(None)
)
_LAST = aliased(Run)
_ON_THE_ROUTE = and_(Run.workflow_id == Route.workflow_id, Run.route == Route.name)
_ENDED_LAST = (
    select(Run.id)
    .where(_ON_THE_ROUTE, col(Run.ended_at).is_not(None))
    .order_by(col(Run.ended_at).desc(), col(Run.id).desc())
    .limit(1)
    .correlate(Route)
)
# Its last run succeeded and none is awaited, so its runs need no closer look.
_CALM = and_(
    _LAST.status == RunStatus.SUCCEEDED,
    ~col(_LAST.stopped),
    ~exists().where(_ON_THE_ROUTE, IS_AWAITED),
    ~exists().where(col(RemoteStep.run_id) == _LAST.id, col(RemoteStep.state) != RemoteStepState.ENDED),
)


_IS_UNCOMPARED = and_(
    Run.failure_state == FailureState.NEW,
    or_(col(Run.started_at) < col(Run.ended_at), col(Run.cost_usd).is_not(None)),
)
_LAST_GOOD = _ENDED_LAST.where(Run.status == RunStatus.SUCCEEDED).with_only_columns(_IS_UNCOMPARED)
# A success that was pinged twice leaves a run with no start after the real one.
_TO_COMPARE = or_(_LAST_GOOD.scalar_subquery(), _LAST_GOOD.offset(1).scalar_subquery())
_ROUTES = (
    select(col(Route.workflow_id), col(Route.name), col(Route.id), col(Route.heard_at))
    .add_columns(_CALM, _TO_COMPARE, col(Route.usual_from), col(Route.resumed_at))
    .outerjoin(_LAST, col(_LAST.id) == _ENDED_LAST.scalar_subquery())
    .where(col(Route.workflow_id).in_(bindparam("workflows")))
    .order_by(col(Route.name))
)
_UNTOLD = select(col(Run.workflow_id), col(Run.id), col(Run.route), col(Run.failure_state)).where(
    col(Run.workflow_id).in_(bindparam("workflows")),
    IS_FAILURE,
    col(Run.failure_state).in_([FailureState.NEW, FailureState.TOLERATED]),
)
_ZONE_CARDS = (
    select(Decision)
    .join(DecisionKey, col(DecisionKey.decision_id) == Decision.id)
    # A range, unlike LIKE, is read from the index.
    .where(col(DecisionKey.workflow_id).in_(bindparam("workflows")))
    .where(col(DecisionKey.key) >= ZONE_CARD, col(DecisionKey.key) <= f"{ZONE_CARD}~")
    .where(or_(Decision.state == DecisionState.OPEN, col(Decision.answer).is_not(None)))
    .order_by(col(Decision.id))
)
_EVER_BLOCKED = (
    select(col(Decision.workflow_id))
    .where(col(Decision.workflow_id).in_(bindparam("workflows")))
    .where(col(Decision.blocking), Decision.asker == Author.WORKFLOW)
    .distinct()
)


def surveys_of(tx: Session, workflows: Sequence[Workflow]) -> list[Survey]:
    outages = uptime.outages_since(tx, EVER)
    surveys = {each.id: Survey(tx, each, spec_of(each), outages) for each in workflows}
    ids = list(surveys)

    for alarm in tx.exec(_ALARMS, params={"workflows": ids, "since": clock.now() - clock.DAY}):
        survey = surveys[alarm.workflow_id]
        survey.alarms.append(alarm)
        if alarm.closed_at is None:
            survey.open[alarm.kind, alarm.subject] = alarm

    for workflow_id, *failure in rows(tx, _UNTOLD, workflows=ids):
        surveys[workflow_id].failures.append(Failure(*failure))

    _add_routes(tx, surveys)

    if scheduled := [
        id for id, survey in surveys.items() if survey.spec.schedules or survey.workflow.open_decisions
    ]:
        for decision in tx.exec(_ZONE_CARDS, params={"workflows": scheduled}):
            offers = (each for each in actions_of(decision) if isinstance(each, SetScheduleZone))
            surveys[decision.workflow_id].zone_cards += [ZoneCard(decision, each) for each in offers]

    for pause in tx.exec(_PAUSES, params={"workflows": ids}):
        surveys[pause.workflow_id].pauses.append(pause)

    for anomaly in tx.exec(_ANOMALIES, params={"workflows": ids}):
        surveys[anomaly.workflow_id].anomalies.append(anomaly)

    for workflow_id, groups in bad_readings.untold(tx, ids).items():
        surveys[workflow_id].untold_lapses = groups

    measuring: dict[str, list[int]] = defaultdict(list)
    others = []
    for workflow_id, survey in surveys.items():
        for name, metric in survey.spec.metrics.items():
            # A supporting metric raises an alarm only over what its owner asked of it, and over a doubt.
            is_watched = name == survey.spec.primary or metric.fresh_for or metric.keep or metric.source
            if is_watched:
                measuring[name].append(workflow_id)
            else:
                others.append((workflow_id, name))
    for workflow_id, name in sorted(doubts.in_doubt(tx, others)):
        measuring[name].append(workflow_id)
    for name, workflow_ids in measuring.items():
        for workflow_id, latest in latest_of_all(tx, name, workflow_ids).items():
            surveys[workflow_id].metrics[name] = latest
    return list(surveys.values())


def _add_routes(tx: Session, surveys: dict[int, Survey]) -> None:
    troubled: dict[int, tuple[Survey, str]] = {}
    for workflow_id, name, id, heard_at, calm, to_compare, usual_from, resumed_at in rows(
        tx, _ROUTES, workflows=list(surveys)
    ):
        survey = surveys[workflow_id]
        if resumed_at:
            survey.resumed[name] = resumed_at
        if heard_at != NEVER_HEARD:
            survey.routes[name] = KnownRoute(heard_at, bool(to_compare), usual_from)
            if (
                not calm
                or (AlarmKind.FAILING, name) in survey.open
                or survey.failures_of(name, FailureState.NEW)
            ):
                troubled[id] = survey, name
    most = max((survey.runs_compared(name) for survey, name in troubled.values()), default=0)
    recent = recent_runs.of_routes(tx, troubled, most)
    for id, (survey, name) in troubled.items():
        survey.runs[name] = recent[id]
    if awaiting := [survey.workflow.id for id, (survey, _) in troubled.items() if recent[id].unended]:
        for (workflow_id,) in rows(tx, _EVER_BLOCKED, workflows=awaiting):
            surveys[workflow_id].may_have_waited = True
