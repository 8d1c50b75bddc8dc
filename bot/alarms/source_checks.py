"""A source that cannot be read is one alarm, its metric's, whether that is the primary one or not."""

from sqlmodel import col, select

from bot.alarms.survey import Facts, Survey, facts_of
from bot.messages.outbox import Address
from bot.metrics.readings.latest import Latest
from bot.spec.source_steps import route_of
from storage.queries import first
from storage.tables import AlarmKind, Launch, LaunchState, Via


def survey_source(survey: Survey, name: str, latest: Latest) -> None:
    heard, key = latest.heard(survey.workflow), (AlarmKind.NOT_MEASURED, name)
    if heard and heard.unavailable:
        replied = facts_of(survey.open[key]).replied if key in survey.open else _was_replied(survey, name)
        since = heard.fresh_from(survey.workflow)
        survey.found[key] = Facts(since=since, detail=heard.unavailable, fetched=True, replied=replied)


def _was_replied(survey: Survey, name: str) -> bool:
    """Whether the owner has had the failure as a lasting reply to their own `run`."""
    its = Launch.workflow_id == survey.workflow.id, Launch.name == route_of(name)
    ended = select(Launch).where(*its, Launch.state == LaunchState.ENDED)
    last = first(survey.tx, ended.order_by(col(Launch.id).desc()))
    if not (last and last.reason and last.address) or last.decision_id:
        return False
    return last.person == survey.workflow.on_duty and Address.read(last.address).via in (Via.DM, Via.CHANNEL)
