"""The points of a chart and the path to its target, for each kind of metric and shape of target."""

from datetime import date, timedelta

import pytest

from bot.metrics.chart import Frame, chart
from bot.spec import MetricSpec


def day(number):
    return date(2026, 12, 31) + timedelta(days=number)


def drawn(values, *, start=None, by=None, today=None, most=100, name="signups", **metric):
    """`values` are by day of January 2027."""
    series = [(day(number), value) for number, value in values.items()]
    frame = Frame(day(today or max(values)), start and day(start), by and day(by))
    spec = MetricSpec(**metric, by=None if "per" in metric else frame.by)
    return chart(name, spec, series, frame, most)


COUNT = {"kind": "count"}
SHAPES = {
    "level, from its value on the day the target was set": (
        drawn({1: 90, 2: 100, 4: 105}, start=2, by=12, target=200),
        [(90, 100), (100, 100), (105, 120)],
    ),
    "level, first measured after the start": (
        drawn({7: 50, 8: 40}, start=2, by=12, target=0, direction="down"),
        [(50, 50), (40, 40)],
    ),
    "level, past its date": (drawn({1: 0, 3: 5, 9: 8}, start=1, by=5, target=20), [(0, 0), (5, 10), (8, 20)]),
    "level, first measured past its date": (drawn({8: 5}, start=1, by=5, target=20), [(5, 20)]),
    "count, summed only between its dates": (
        drawn({1: 99, 2: 3, 4: 4, 12: 99}, start=2, by=11, target=100, **COUNT),
        [(3, 10), (7, 30)],
    ),
    "count, for this week alone": (
        drawn({3: 99, 4: 2, 5: 0}, start=4, by=10, target=70, per="week", **COUNT),
        [(2, 10), (2, 20)],
    ),
    "count, in a week with none yet": (
        drawn({3: 9}, today=4, start=4, by=10, target=7, per="week", **COUNT),
        [],
    ),
    "count, to keep": (drawn({1: 2, 2: 9}, target=5, keep=True, **COUNT), [(2, 5), (9, 5)]),
    "count, with no target": (drawn({1: 2, 2: 9}, **COUNT), [(2, None), (9, None)]),
    "rate, as the mean of seven days": (
        drawn({1: 10, 2: 20, 8: 40}, start=1, by=11, target=20, kind="rate"),
        [(10, 10), (15, 11), (30, 17)],
    ),
    "rate, to keep": (drawn({1: 10, 2: 40}, target=30, keep=True, kind="rate"), [(10, 30), (40, 30)]),
    "no data": (drawn({}, today=4, start=1, by=11, target=20), []),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_point_has_the_judged_figure_and_where_the_path_is(shape):
    found, expected = SHAPES[shape]
    assert [(point.value, point.target) for point in found.points] == expected


def test_a_gap_is_no_zero_and_breaks_the_line_even_when_thinned():
    values = {1: 5, 2: 5, 5: 5, 9: 5, 10: 5}
    assert [point.after_gap for point in drawn(values).points] == [False, False, False, True, False]
    assert [point.after_gap for point in drawn(values, most=3).points] == [False, False, True]


def test_a_metric_that_went_quiet_long_ago_is_drawn_up_to_today():
    found = drawn({1: 5, 2: 6}, today=200)
    assert (len(found.points), found.last) == (2, day(200))


def test_only_todays_count_is_unfinished():
    assert [point.unfinished for point in drawn({1: 5, 2: 1}, **COUNT).points] == [False, True]


def test_years_of_readings_fit_the_limits_of_a_slack_chart():
    values = {number: number for number in range(1, 1_100)}
    found = drawn(values, start=1, by=2_000, target=5_000, most=20, name="n" * 64)
    labels = [point.label for point in found.points]
    assert (len(set(labels)), labels[0], labels[-1]) == (20, "1 Jan 2027", "3 Jan 2030")
    assert len(found.title) == 50
    assert all(len(each.value_name) <= 20 >= len(each.target_name or "") for each, _ in SHAPES.values())


def test_a_limit_is_drawn_with_the_newest_days_and_none_between_left_out():
    found = drawn({1: 1, 2: 1, 3: 1, 4: 9, 5: 1}, target=5, keep=True, direction="down", most=3)
    assert [point.value for point in found.points] == [1, 9, 1]
