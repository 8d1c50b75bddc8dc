"""The answer to `chart`: a metric's days between the ends of their usual range."""

from blocks import charts
from blocks.kit import Drawn, context, section
from blocks.text import Json, literal
from bot.lib import phrases
from bot.metrics.usual import FEWEST
from bot.metrics.usual_chart import UsualChart
from bot.metrics.usual_text import figure, from_to
from bot.spec import Kind
from storage.tables import Workflow


def message(workflow: Workflow, name: str, chart: UsualChart) -> Drawn:
    title = f"{workflow.name}: {name.replace('_', ' ')} since {phrases.day(chart.first, chart.today)}"
    if not chart.points:
        title = f"{workflow.name}: {name.replace('_', ' ')}"
    remarks = " ".join(_remarks(name, chart))
    blocks = [section(f"*{literal(title)}*"), *_drawn(chart), *[context(literal(remarks))] * bool(remarks)]
    return Drawn(title, blocks)


def _drawn(chart: UsualChart) -> list[Json]:
    if len(chart.points) < 2:
        return []
    size, is_level = chart.days_a_point, chart.metric.kind is Kind.LEVEL
    name = "Measured" if is_level else "Each day" if size == 1 else "Daily average"
    lines = {name: [each.value for each in chart.points]}
    if ranges := [each.usual for each in chart.points if each.usual]:
        lines |= {"Usual low": [each.low for each in ranges], "Usual high": [each.high for each in ranges]}
    caption = charts.GAPS if chart.has_gaps else ""
    if size > 1:
        caption = (
            f"One reading in {size} days" if is_level else f"Each point is the {size} days up to its date"
        )
    return [charts.chart_block(chart.title, "line", [each.label for each in chart.points], lines, caption)]


def _remarks(name: str, chart: UsualChart) -> list[str]:
    metric, today, said = chart.metric, chart.today, []
    if not chart.points:
        said.append(f"There is no finished day with a reading since {phrases.day(chart.first, today)}.")
    elif len(chart.points) == 1:
        [only] = chart.points
        said.append(
            f"A chart needs two days, and there is one: {figure(only.value, name, metric)} on {only.label}."
        )
    elif chart.points[0].usual is None:
        said.append(f"The usual range is drawn in once there are more than {FEWEST} days with a reading.")
    odd = [
        f"{figure(value, name, metric)} on {phrases.day(day, today)} (usually {from_to(usual, metric)})"
        for day, value, usual in chart.odd_days
    ]
    if odd:
        said.append(f"Furthest from the usual: {phrases.listed(odd)}.")
    if chart.unfinished:
        day, value = chart.unfinished
        so_far = figure(value, name, metric)
        said.append(f"Not drawn, since it can still change: {so_far} so far {phrases.on(day, today)}.")
    return said
