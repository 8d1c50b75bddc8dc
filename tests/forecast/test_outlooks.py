"""The chance and its pace, for the shapes that real metrics have."""

import random
from datetime import date, timedelta
from itertools import accumulate

import pytest

from bot.forecast import HISTORY, chance, figure, outlook, trend

DAY = timedelta(days=1)
FRIDAY = date(2027, 1, 8)


def dated(values, every=1):
    """The last of them on Friday."""
    return [(FRIDAY - ago * every * DAY, value) for ago, value in enumerate(reversed(values))][::-1]


def seen(readings, target, days=60, kind="level", direction="up", start=FRIDAY + DAY, today=FRIDAY):
    by = FRIDAY + days * DAY
    return outlook(readings, kind=kind, direction=direction, target=target, start=start, by=by, today=today)


def noisy(mean, noise, length, seed=0):
    dice = random.Random(seed)
    return [dice.gauss(mean, noise) for _ in range(length)]


def weekly(working, weekend):
    return [(day, working if day.weekday() < 5 else weekend) for day, _ in dated(range(70))]


@pytest.mark.parametrize("every", [1, 3, 7, 30])
def test_a_steady_pace_is_found_however_often_it_is_read(every):
    readings = dated([10 * every * place for place in range(40)], every)
    near, far = (seen(readings, readings[-1][1] + gain) for gain in (400, 800))
    assert (near.pace, near.pace_needed) == pytest.approx((10, 400 / 60))
    assert near.chance > 0.8 > 0.2 > far.chance


@pytest.mark.parametrize(("kind", "each"), [("level", lambda day: 10 * day), ("count", lambda _: 70)])
def test_irregular_readings_give_the_pace_by_the_day(kind, each):
    days = sorted(random.Random(1).sample(range(150), 40)) if kind == "level" else range(0, 150, 7)
    readings = [(FRIDAY - (days[-1] - day) * DAY, each(day)) for day in days]
    assert seen(readings, 9000, kind=kind).pace == pytest.approx(10)


def test_a_short_history_is_less_sure_than_a_long_one():
    assert seen(dated([0, 10]), 500) is None
    chances = [seen(dated(range(-10 * days, 1, 10)), 450).chance for days in (2, 14, 150)]
    assert 0.5 < chances[0] < 0.7 < chances[1] < 0.9 < chances[2] < 1


@pytest.mark.parametrize("noise", [0, 3, 8])
@pytest.mark.parametrize("kind", ["level", "count"])
def test_two_flat_weeks_end_the_old_pace(kind, noise):
    steps = noisy(9, noise, 100) + noisy(0, noise / 4, 14)
    readings = dated(steps if kind == "count" else list(accumulate(steps)))
    stalled = seen(readings, figure(readings, kind, FRIDAY + DAY) + 4 * 60, kind=kind)
    assert abs(stalled.pace) < 1
    assert stalled.chance < 0.2
    assert abs(trend(readings, kind).pace) < 1


def test_a_pause_is_no_stall_in_a_metric_that_often_pauses():
    weeks = [70, 70, 70, 0, 0] * 5
    readings = dated(list(accumulate(weeks)), every=7)
    assert seen(readings, 9000).pace > 2


@pytest.mark.parametrize("days_ago", [1, 10, 40])
def test_one_jump_is_not_a_pace(days_ago):
    steps = noisy(5, 2, 100)
    steps[-days_ago] += 1000
    assert seen(dated(list(accumulate(steps))), 9000).pace == pytest.approx(5, abs=2)


def test_one_great_day_of_a_count_is_not_a_pace():
    amounts = noisy(50, 5, 100)
    amounts[-10] = 2000
    assert seen(dated(amounts), 9000, kind="count").pace == pytest.approx(50, abs=5)


def test_a_spike_in_a_rate_is_expected_to_pass():
    readings = dated([*noisy(500, 40, 100), 5000, 500])
    assert figure(readings, "rate", FRIDAY) > 1100
    assert seen(readings, 700, kind="rate", direction="down").chance > 0.5


def test_a_source_that_fell_and_stayed_down_is_forecast_from_where_it_is():
    readings = dated([*range(90_000, 99_000, 100), *noisy(1500, 50, 30)])
    assert seen(readings, 90_000).chance < 0.2
    assert abs(seen(readings, 90_000).pace) < 50


@pytest.mark.parametrize(("days", "amount"), [(2, 0), (3, 20), (7, 100), (9, 100)])
def test_a_weekend_adds_nothing_to_a_count_of_working_days(days, amount):
    assert seen(weekly(20, 0), 500, days, "count").pace * days == pytest.approx(amount, abs=0, rel=1e-6)


def test_a_level_is_forecast_for_the_weekday_of_its_date():
    on_sunday, on_monday = (seen(weekly(100, 60), 80, days).chance for days in (30, 31))
    assert on_sunday < 0.1 < 0.9 < on_monday


def test_a_weekly_rhythm_does_not_hide_a_trend():
    readings = [(day, value + place / 2) for place, (day, value) in enumerate(weekly(100, 20))]
    assert trend(readings, "rate").pace == pytest.approx(0.5)
    assert trend(readings, "rate").strength > 2


def test_days_before_a_count_starts_add_nothing():
    later = seen(dated([10] * 50), 200, 30, "count", start=FRIDAY + 21 * DAY)
    assert (later.pace, later.pace_needed) == pytest.approx((10, 20))


@pytest.mark.parametrize(("direction", "certain"), [("up", 1), ("down", 0)])
def test_a_sum_that_is_past_its_target_stays_past_it(direction, certain):
    readings = dated(noisy(10, 3, 50))
    assert seen(readings, 50, 30, "count", direction, FRIDAY - 9 * DAY).chance == certain


def test_the_last_day_is_open_until_it_is_over():
    readings = dated(list(accumulate(noisy(10, 3, 50))))
    just_short = readings[-1][1] + 1
    assert seen(readings, just_short, 0).chance > 0.5
    assert seen(readings, just_short, 0, today=FRIDAY + DAY).chance == 0


def test_readings_after_today_or_before_its_history_change_nothing():
    readings = dated(list(accumulate(noisy(3, 9, HISTORY.days + 1))))
    padded = [(readings[0][0] - DAY, 1e9), *readings, (FRIDAY + DAY, 1e9)]
    assert seen(padded, 700) == seen(readings, 700)


@pytest.mark.parametrize("seed", range(5))
def test_the_pace_agrees_with_the_chance_whatever_the_readings(seed):
    dice = random.Random(seed)
    for _ in range(60):
        kind, scale = dice.choice(["level", "rate", "count"]), dice.choice([1e-6, 1, 1e12])
        length = dice.choice([4, 5, 9, 22, 120])
        values = [dice.paretovariate(2) * scale * dice.choice([0, 1, 1]) for _ in range(length)]
        readings = dated(values, dice.choice([1, 1, 2, 7, 30]))
        aim = {"kind": kind, "target": dice.uniform(0, 9) * scale, "start": FRIDAY + DAY, "today": FRIDAY}
        aim["by"] = FRIDAY + dice.choice([1, 3, 40, 4000]) * DAY
        rising = outlook(readings, direction="up", **aim)
        assert (rising.chance >= 0.5) == (rising.pace >= rising.pace_needed)
        assert rising.chance + chance(readings, direction="down", **aim) == pytest.approx(1)
