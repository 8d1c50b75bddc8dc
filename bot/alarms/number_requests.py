"""Asks for the number of a goal that is logged by hand, in good time before its absence is an alarm."""

from datetime import datetime, timedelta

from sqlmodel import Session

from bot.alarms.sentences import is_typed_in
from bot.alarms.survey import Survey
from bot.lib import clock
from bot.messages import outbox
from bot.messages.views import NumberRequest
from bot.metrics.readings.latest import BriefReading, latest_of
from bot.workflows.queries import spec_of
from storage.tables import AlarmKind, Status, Workflow

TIME_TO_ANSWER = 6 * clock.HOUR
# A newer number will do for a weekly review.
RECENT = 3 * clock.DAY
SATURDAY = 5


def follow(survey: Survey) -> None:
    workflow, name = survey.workflow, survey.spec.primary or ""
    if survey.is_silenced or not is_typed_in(survey.spec) or name not in survey.metrics:
        return
    heard = survey.metrics[name].heard(workflow)
    if workflow.number_asked_at and heard and heard.received_at >= workflow.number_asked_at:
        workflow.number_asked_at = None
    is_late = any((kind, name) in survey.found for kind in (AlarmKind.STALE, AlarmKind.NOT_MEASURED))
    if workflow.number_asked_at or is_late or not _is_by_hand(heard):
        return
    since = clock.latest(
        workflow.goal_set_at if not heard or heard.import_id else None, heard and heard.fresh_from(workflow)
    )
    # A number for a day long past answers a request, and must not bring the next at once.
    at = _time_to_ask(workflow, since, survey.fresh_for(name))
    if survey.passed(at) and not (heard and heard.received_at >= at):
        _ask(survey.tx, workflow, for_review=False)


def before_a_review(tx: Session, workflow: Workflow, review_at: datetime) -> None:
    """Asks at the daily check of the last working day that leaves time to answer."""
    spec = spec_of(workflow)
    is_alarming = workflow.status is Status.NOT_MEASURED and workflow.open_alarms
    if workflow.number_asked_at or is_alarming or not spec.primary:
        return
    heard = latest_of(tx, workflow, spec.primary).heard(workflow)
    since = heard.fresh_from(workflow) if heard else workflow.goal_set_at
    is_time = _last_check_before(workflow, review_at - TIME_TO_ANSWER) <= clock.now()
    if is_time and _is_by_hand(heard) and clock.now() - since >= RECENT:
        _ask(tx, workflow, for_review=True)


def _is_by_hand(heard: BriefReading | None) -> bool:
    return heard is None or bool(heard.typed_by or heard.import_id)


def _time_to_ask(workflow: Workflow, since: datetime, fresh_for: timedelta) -> datetime:
    """At a working day's daily check, unless that is too soon after the last number."""
    check = _last_check_before(workflow, since + fresh_for - TIME_TO_ANSWER)
    return check if check >= since + fresh_for / 2 else since + fresh_for * 3 / 4


def _last_check_before(workflow: Workflow, moment: datetime) -> datetime:
    day, zone = clock.day_of(moment, workflow.timezone), workflow.timezone
    while (
        check := clock.at_time(day, spec_of(workflow).check_at, zone)
    ) > moment or day.weekday() >= SATURDAY:
        day -= clock.DAY
    return check


def _ask(tx: Session, workflow: Workflow, *, for_review: bool) -> None:
    workflow.number_asked_at = clock.now()
    outbox.tell(tx, workflow.on_duty, NumberRequest(goal=workflow.id, at=clock.now(), for_review=for_review))
