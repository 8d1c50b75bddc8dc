"""What Prometheus is told. No label names a goal."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, col, func

from bot.wakeups import meter
from bot.wakeups.model_availability import model_state
from bot.workflows.queries import active
from jobs.health import HealthView
from jobs.services import Services
from storage.queries import rows
from storage.tables import Status, Workflow

PAUSED = "paused"
_PROCESS = ProcessCollector(registry=None)


@dataclass(frozen=True)
class _Scrape:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


async def scrape(services: Services, health: HealthView, responses: Mapping[str, int]) -> web.Response:
    queues = services.vitals.backlogs
    due = {name: each.due for name, each in queues.items()}
    waits = {name: each.longest_wait.total_seconds() for name, each in queues.items()}
    families = [
        _labelled("healthy", "1 if this part of /healthz is well.", "part", health.parts),
        _labelled("queue_due", "Items whose time has come.", "queue", due),
        _labelled("queue_wait_seconds", "How long the oldest of them has waited.", "queue", waits),
        _labelled("http_responses_total", "Responses of this server.", "status", responses),
        _labelled("slack_calls_total", "Calls to Slack's Web API.", "outcome", services.slack.outcomes),
        *_PROCESS.collect(),
    ]
    if health.parts["database"]:
        with suppress(DatabaseError):
            families += await services.database.read(lambda tx: list(_stored(tx)))
    body = generate_latest(_Scrape(families))
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


def _stored(tx: Session) -> Iterator[Metric]:
    standing = col(Workflow.status), col(Workflow.paused_at).is_not(None)
    totals = func.count(), func.sum(Workflow.open_alarms), func.sum(Workflow.open_decisions)
    groups = rows(tx, active().with_only_columns(*standing, *totals).group_by(*standing))
    goals = dict.fromkeys([*Status, PAUSED], 0)
    for status, is_paused, many, _, _ in groups:
        goals[PAUSED if is_paused else status] += many
    alarms, decisions = (float(sum(group[place] for group in groups)) for place in (3, 4))
    yield _labelled("goals", "Goals that are not archived.", "status", goals)
    yield GaugeMetricFamily("pulse_alarms_open", "Open alarms.", alarms)
    yield GaugeMetricFamily("pulse_decisions_open", "Unanswered decisions.", decisions)
    if state := model_state(tx):
        spent = meter.spent(tx, meter.this_month())
        yield GaugeMetricFamily("pulse_model_up", "0 while the model is down.", state.down_since is None)
        yield GaugeMetricFamily("pulse_model_month_usd", "Model spend in this month, UTC.", spent)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"pulse_{name}", meaning, labels=[label])
    for each, value in values.items():
        family.add_metric([each], value)
    return family
