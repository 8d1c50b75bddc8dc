"""/healthz for anyone, and /metrics for Prometheus. Neither names a goal."""

import hmac
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, col, func

from bot import tokens
from bot.agent import meter
from bot.agent.presence import model_state
from bot.errors import Refusal
from bot.goals.lookup import active
from handlers.api.calls import Unauthenticated
from handlers.slack.connection import Connection
from jobs.services import Services
from jobs.vitals import HealthView
from storage.queries import rows
from storage.tables import Status, Workflow

PAUSED = "paused"


@dataclass(frozen=True)
class _Scrape:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


class Monitoring:
    def __init__(self, services: Services, connection: Connection) -> None:
        self._services, self._connection = services, connection
        self._responses: Counter[str] = Counter()
        self._process = ProcessCollector(registry=None)

    def attach(self, app: web.Application) -> None:
        app.add_routes([web.get("/healthz", self._health), web.get("/metrics", self._metrics)])
        app.on_response_prepare.append(self._count)

    async def _count(self, _: web.Request, response: web.StreamResponse) -> None:
        self._responses[str(response.status)] += 1

    async def _examine(self) -> HealthView:
        return await self._services.vitals.examine(hears=await self._connection.hears())

    async def _health(self, request: web.Request) -> web.Response:
        view, only = await self._examine(), request.query.get("only")
        if only is not None and only not in view.parts:
            raise Refusal(f"only must be one of {', '.join(view.parts)}.", field="only")
        passes = view.parts[only] if only else view.ok
        return web.json_response(text=view.model_dump_json(), status=200 if passes else 503)

    async def _metrics(self, request: web.Request) -> web.Response:
        self._admit(request)
        services = self._services
        health, queues = await self._examine(), services.vitals.backlogs
        due = {name: each.due for name, each in queues.items()}
        waits = {name: each.longest_wait.total_seconds() for name, each in queues.items()}
        families = [
            _gauge("healthy", "1 if this part of /healthz is well.", "part", health.parts),
            _gauge("queue_due", "Items whose time has come.", "queue", due),
            _gauge("queue_wait_seconds", "How long the oldest of them has waited.", "queue", waits),
            _counter("http_responses", "Responses of this server.", "status", self._responses),
            _counter("slack_calls", "Calls to Slack's Web API.", "outcome", services.slack.outcomes),
            *self._process.collect(),
        ]
        if health.parts["database"]:
            with suppress(DatabaseError):
                families += await services.database.read(lambda tx: list(_stored(tx)))
        body = generate_latest(_Scrape(families))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def _admit(self, request: web.Request) -> None:
        if not (token := self._services.settings.pulse_metrics_token):
            raise web.HTTPNotFound
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        right = hmac.compare_digest(tokens.digest(given.strip()), tokens.digest(token.get_secret_value()))
        if not (right and scheme.lower() == "bearer"):
            raise Unauthenticated(
                "Metrics need PULSE_METRICS_TOKEN; send it as `Authorization: Bearer TOKEN`."
            )


def _stored(tx: Session) -> Iterator[Metric]:
    standing = col(Workflow.status), col(Workflow.paused_at).is_not(None)
    totals = func.count(), func.sum(Workflow.open_alarms), func.sum(Workflow.open_decisions)
    groups = rows(tx, active().with_only_columns(*standing, *totals).group_by(*standing))
    goals = dict.fromkeys([*Status, PAUSED], 0)
    for status, is_paused, many, _, _ in groups:
        goals[PAUSED if is_paused else status] += many
    alarms, decisions = (float(sum(group[place] for group in groups)) for place in (3, 4))
    yield _gauge("goals", "Goals that are not archived.", "status", goals)
    yield GaugeMetricFamily("pulse_alarms_open", "Open alarms.", alarms)
    yield GaugeMetricFamily("pulse_decisions_open", "Unanswered decisions.", decisions)
    if state := model_state(tx):
        spent = meter.spent(tx, meter.this_month())
        yield GaugeMetricFamily("pulse_model_up", "0 while the model is down.", state.down_since is None)
        yield GaugeMetricFamily("pulse_model_month_usd", "Model spend in this month, UTC.", spent)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    return _filled(GaugeMetricFamily(f"pulse_{name}", meaning, labels=[label]), values)


def _counter(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    return _filled(CounterMetricFamily(f"pulse_{name}", meaning, labels=[label]), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family
