"""A chart as Slack's own block, and as a line of text for wherever Slack will not draw that."""

from collections.abc import Mapping, Sequence

from blocks.kit import context, given
from blocks.text import Json, literal
from bot.lib import phrases
from bot.metrics.chart import Chart, Point

TYPE = "data_visualization"
MOST_POINTS = 20
MOST_IN_A_MESSAGE = 2
FEWEST_ON_A_PATH = 5
BARS = "▁▂▃▄▅▆▇█"
GAPS = "Days with no reading are left out"
EARLIER = "Earlier days are left out"
EARLIER_AND_GAPS = "Earlier days and unmeasured ones are left out"


def drawn(chart: Chart | None) -> list[Json]:
    """Draws a chart as one block, or as none while there is only a single reading."""
    if chart is None or len(chart.points) < 2:
        return []
    points, aims = _against_target(chart)
    labels = [point.label + " so far" * point.unfinished for point in points]
    lines = {chart.value_name: [point.value for point in points]} | aims
    # Slack spaces its points evenly and cannot break a line.
    caption = GAPS if any(point.after_gap for point in points[1:]) else ""
    if chart.has_earlier or len(points) < len(chart.points):
        caption = EARLIER_AND_GAPS if caption else EARLIER
    # It would draw a limit as a second row of bars.
    kind = "bar" if chart.amounts and not aims else "line"
    return [chart_block(chart.title, kind, labels, lines, caption)]


def chart_block(
    title: str, kind: str, labels: list[str], lines: Mapping[str, Sequence[float]], caption: str
) -> Json:
    series = [_series(name, labels, values) for name, values in lines.items()]
    body = {"type": kind, "series": series, "axis_config": {"categories": labels} | given(x_label=caption)}
    return {"type": TYPE, "title": title, "chart": body}


def any_in(blocks: Sequence[Json]) -> bool:
    return any(block["type"] == TYPE for block in blocks)


def as_text(blocks: Sequence[Json]) -> list[Json]:
    """The same blocks, with a sparkline in each chart's place."""
    return [_in_words(block) if block["type"] == TYPE else block for block in blocks]


def _against_target(chart: Chart) -> tuple[list[Point], dict[str, list[float]]]:
    """The points and the target's line. Slack allows no gap in a line, so days before a path are cut."""
    if not (chart.path and chart.target_name):
        return chart.points, {}
    (begins, _), (_, target) = chart.path
    on_path = [point for point in chart.points if point.day >= begins]
    if len(on_path) < min(FEWEST_ON_A_PATH, len(chart.points)):
        return chart.points, {"Target": [target] * len(chart.points)}
    return on_path, {chart.target_name: [point.target for point in on_path if point.target is not None]}


def _series(name: str, labels: Sequence[str], values: Sequence[float]) -> Json:
    pairs = zip(labels, values, strict=True)
    return {"name": name, "data": [{"label": label, "value": _rounded(value)} for label, value in pairs]}


def _rounded(value: float) -> float:
    """Rounds a value for reading, since Slack shows it as it is given."""
    return round(value, 2) if abs(value) >= 10 else float(f"{value:.4g}")


def _in_words(block: Json) -> Json:
    measured, *aims = block["chart"]["series"]
    first, last = (
        f"{phrases.number(point['value'])} on {point['label']}"
        for point in (measured["data"][0], measured["data"][-1])
    )
    line = _sparkline([point["value"] for point in measured["data"]])
    words = f"{literal(block['title'])} {line} from {first} to {last}"
    for aim in aims:
        words += f", against {phrases.number(aim['data'][-1]['value'])} ({aim['name'].lower()})"
    return context(words) | given(block_id=block.get("block_id"))


def _sparkline(values: Sequence[float]) -> str:
    low, height = min(values), max(values) - min(values)
    return "".join(BARS[round((value - low) / height * (len(BARS) - 1)) if height else 3] for value in values)
