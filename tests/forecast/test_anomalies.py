"""The detector by itself, on seeded series whose truth is known."""

from datetime import date, timedelta
from itertools import accumulate, pairwise
from random import Random

import pytest

from bot.metrics.anomalies import Shape, is_good_surprise, unusual
from bot.metrics.usual_ranges import day_by_day

MONDAY = date(2027, 1, 4)
QUIET_WEEKENDS = (1, 1.05, 1.05, 1, 0.9, 0.45, 0.4)


def dated(values):
    return [(MONDAY + timedelta(days=day), float(value)) for day, value in enumerate(values)]


def events(random, mean):
    """How many chance events fall in a day."""
    times = accumulate(random.expovariate(mean) for _ in range(20 + 3 * mean))
    return sum(time < 1 for time in times)


def weekly(days=60, seed=0):
    random = Random(seed)
    return [round(1000 * QUIET_WEEKENDS[day % 7] * random.gauss(1, 0.05)) for day in range(days)]


def shape(values, kind="count", direction="up"):
    finding = unusual(dated(values), kind=kind, direction=direction)
    return finding and finding.shape


HEALTHY = {
    "three signups a day": ("count", lambda random, day: events(random, 3)),
    "closed at weekends": ("count", lambda random, day: events(random, 40) * (day % 7 < 5)),
    "profit and loss": ("count", lambda random, day: random.gauss(50, 100)),
    "latency": ("rate", lambda random, day: 300 * random.lognormvariate(0, 0.3)),
    "uptime": ("rate", lambda random, day: round(min(100, random.gauss(99.97, 0.05)), 2)),
    "active users": ("level", lambda random, day: round(random.gauss(500, 25) * QUIET_WEEKENDS[day % 7])),
    "a few open bugs": ("level", lambda random, day: events(random, 4)),
    "a constant": ("level", lambda random, day: 250),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_noise_alone_seldom_alarms(name):
    (kind, draw), random = HEALTHY[name], Random(name)
    values = [draw(random, day) for day in range(365)]
    flagged = [day for day in range(1, 366) if shape(values[:day], kind)]
    assert sum(later - day > 3 for day, later in pairwise([-9, *flagged])) <= 3


def test_a_quiet_weekend_is_usual_and_the_same_figure_on_a_tuesday_is_not():
    assert shape([*weekly(55), 400]) is None
    assert shape([*weekly(57), 400]) is Shape.WORSE


def test_a_move_too_small_for_one_day_is_found_once_it_has_lasted_and_dated_from_its_start():
    values = [value * (0.86 if day >= 60 else 1) for day, value in enumerate(weekly(67))]
    found = [unusual(dated(values[:end]), kind="count", direction="up") for end in range(61, 68)]
    assert found[0] is None
    first = next(filter(None, found))
    assert (first.shape, (first.first_day - MONDAY).days) == (Shape.WORSE, pytest.approx(60, abs=1))


@pytest.mark.parametrize(("direction", "worse", "better"), [("up", 600, 1700), ("down", 1700, 600)])
def test_only_the_wrong_way_alarms_and_the_right_way_surprises(direction, worse, better):
    assert shape([*weekly(56), worse], direction=direction) is Shape.WORSE
    assert shape([*weekly(56), better], direction=direction) is None
    assert is_good_surprise(dated([*weekly(56), better]), kind="count", direction=direction)


@pytest.mark.parametrize("direction", ["up", "down"])
def test_ten_times_the_usual_is_too_odd_either_way(direction):
    assert shape([*weekly(55), 4000], direction=direction) is Shape.TOO_ODD


def test_repeats_count_only_for_a_number_that_used_to_change():
    assert shape([*weekly(58), *[1001] * 4], "rate") is Shape.FROZEN
    assert shape([500 + day // 9 for day in range(60)] + [506] * 20, "level") is None


def test_the_way_back_from_one_high_reading_of_a_level_is_no_drop():
    assert shape([*range(6000, 6400, 10), 9000, 6410], "level") is None


@pytest.mark.parametrize(
    "values", [[], [5], [0] * 40, [1e300, -1e300] * 20, [1e-300] * 30 + [0], [0] * 30 + [1]]
)
@pytest.mark.parametrize("kind", ["level", "count", "rate"])
def test_extreme_series_raise_nothing(values, kind):
    assert shape(values, kind) is None or values[-1] != values[0]
    assert all(low <= middle <= high for low, middle, high in day_by_day(dated(values), kind).values())


def test_the_usual_range_holds_most_days():
    series = dated(weekly(91))
    usual = day_by_day(series, "count")
    within = [usual[day].low <= value <= usual[day].high for day, value in series if day in usual]
    assert 0.85 < sum(within) / len(within) < 1


@pytest.mark.parametrize("length", [1, 3, 10])
def test_last_months_incident_does_not_hide_the_next(length):
    values = [value * (0.5 if 40 <= day < 40 + length else 1) for day, value in enumerate(weekly(84))]
    assert shape([*values, 600]) is Shape.WORSE
