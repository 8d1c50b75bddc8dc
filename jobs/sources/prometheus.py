"""A PromQL query's present value, with each series' labels, and on a first fetch its past days."""

import asyncio
import re
from datetime import UTC, datetime
from typing import Any

from bot.lib import clock, phrases
from bot.spec import Kind
from bot.spec.bodies import cleaned
from jobs.sources import cells, json_api, limits, rows, web
from jobs.sources.columns import Column, Roles, named_labels
from jobs.sources.fetched import Fetched
from jobs.sources.order import Order
from jobs.sources.pacing import parsed
from pulse.errors import Refusal

DAYS_OF_HISTORY = 365
# With these, Prometheus says what was wrong with the query.
EXPLAINED = (400, 422, 503)
NOT_PROMETHEUS = "The source’s answer is not Prometheus’s; give the server’s address, as in http://HOST:9090."
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError)


async def fetch(order: Order) -> Fetched:
    reply = await _ask(order, "query")
    present, now = await parsed(lambda: _present(reply, order))
    # What a count's query adds up need not be a day, so its past values are not days' figures.
    if not order.history or order.metric.kind is Kind.COUNT:
        return present
    day = clock.DAY.total_seconds()
    try:
        async with asyncio.timeout((order.deadline - asyncio.get_running_loop().time()) / 2):
            past = await _ask(
                order, "query_range", start=now - DAYS_OF_HISTORY * day, end=now - day, step=day
            )
            figures = await parsed(lambda: _past(past, order))
        history = await parsed(lambda: rows.reports(figures, order)) if figures else []
    except (Refusal, TimeoutError) as error:
        why = str(error) or "It took too long."
        return Fetched(present.readings, [*present.remarks, f"Its history was left out. {why}"])
    return Fetched([*history, *present.readings], present.remarks)


async def _ask(order: Order, endpoint: str, **period: float) -> web.Reply:
    url = web.web_address(order.address)
    # People paste the address of its page, or of its API.
    root = re.sub(r"(/graph|/query|/api/v1(/query(_range)?)?)?/*$", "", url.path, count=1)
    asked = {"query": order.source.query or "", "timeout": str(order.seconds)}
    asked |= {key: f"{value:.3f}" for key, value in period.items()}
    url = url.with_path(f"{root}/api/v1/{endpoint}", keep_query=True).update_query(asked)
    return await web.download(url, order, explained=EXPLAINED)


def _answer(reply: web.Reply) -> Any:
    try:
        answer = json_api.decoded(reply.body)
        if answer["status"] == "success" and reply.status in web.WHOLE:
            return answer
        error = phrases.one_line(cleaned(answer["error"][:10_000]), 300)
    except (Refusal, *_MISSHAPEN):
        failed = f"{web.answered(reply.status)}; check that it is up."
        raise Refusal(NOT_PROMETHEUS if reply.status in web.WHOLE else failed) from None
    raise Refusal(f"Prometheus could not run the query: {error.rstrip('.')}.")


def _present(reply: web.Reply, order: Order) -> tuple[Fetched, float]:
    """The readings, and the time by Prometheus's own clock."""
    answer = _answer(reply)
    try:
        kind, result = answer["data"]["resultType"], answer["data"]["result"]
        if kind not in ("scalar", "vector"):
            mend = "make it give one value a series, as avg_over_time(x[1h]) does"
            raise Refusal(
                f"The query gives {'a range' if kind == 'matrix' else 'text'}, not a number; {mend}."
            )
        series = [{"metric": {}, "value": result}] if kind == "scalar" else result
        if not series:
            mend = "check its names, or if that means 0, end it with `or vector(0)`"
            raise Refusal(f"The query matches no series; {mend}.")
        if any("histogram" in each for each in series):
            raise Refusal("The query gives a histogram; take a number from it, as with histogram_quantile.")
        values = Column("value", [each["value"][1] for each in series])
        fetched = rows.read_columns(Roles(values, None, _labels(series, order)), order)
        warnings = [phrases.one_line(cleaned(each[:10_000]), 300) for each in answer.get("warnings", [])[:3]]
        remarks = [f"Prometheus warns: {each}" for each in warnings]
        return Fetched(fetched.readings, remarks), float(series[0]["value"][0])
    except _MISSHAPEN:
        raise Refusal(NOT_PROMETHEUS) from None


def _past(reply: web.Reply, order: Order) -> rows.Figures:
    """What a fetch at this time of day would have given on each earlier day."""
    today, points = clock.today(order.timezone), []
    try:
        if not (series := _answer(reply)["data"]["result"]):
            return {}
        for labels, each in zip(rows.label_sets(_labels(series, order), len(series)), series, strict=True):
            # A day of 25 hours can hold two points.
            days = {
                clock.day_of(datetime.fromtimestamp(at, UTC), order.timezone): value
                for at, value in each["values"]
            }
            points += [
                (day, labels, cells.number(value))
                for day, value in days.items()
                if day < today and not cells.is_missing(value)
            ]
    except _MISSHAPEN:
        raise Refusal(NOT_PROMETHEUS) from None
    if len(points) > limits.MOST_ROWS:
        raise Refusal(limits.TOO_MANY_ROWS)
    figures: rows.Figures = {(day, labels): value for day, labels, value in sorted(points)}
    if len(figures) < len(points):
        raise Refusal("Several series had the same labels.")
    return figures


def _labels(series: list[Any], order: Order) -> list[Column]:
    if len(series) > limits.MOST_ROWS:
        raise Refusal(limits.TOO_MANY_ROWS)
    names = sorted({name for each in series for name in each["metric"]} - {"__name__"})[:100]
    columns = [Column(name, [each["metric"].get(name) for each in series]) for name in names]
    chosen = named_labels(columns, order.source)
    return columns if chosen is None else chosen
