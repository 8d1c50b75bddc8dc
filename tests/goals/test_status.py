"""The verdict and its sentence, for each kind of metric and each shape of target."""

import re
from dataclasses import astuple
from datetime import date, timedelta

import pytest

from bot.forecast import outlook
from tests.facts import Mentions
from tests.goals.kit import DAY, NEARLY, ON_PACE, TARGET, TOO_SLOW, at, measured, until
from tests.world import ANA

DOWN, COUNT, RATE = {"direction": "down"}, {"kind": "count"}, {"kind": "rate"}
BY = {"by": "2027-01-31"}
SUM = COUNT | BY | {"from": "2027-01-01"}
MONTHLY, KEEP = COUNT | {"per": "month"}, {"keep": True}
RISING, FALLING = list(range(100, 150, 5)), list(range(150, 100, -5))
STALLED = [*range(6000, 6491, 10), *[6490] * 14]
FLAT = [100, 103, 98, 101, 97, 102, 99, 103, 98, 100]
# Their noise hides the loss from one day to the next, and from one month's trend.
SLIDING = [1000 - 10 * day + (30, -30)[day % 2] for day in range(28)]
SLOWLY_SLIDING = [1000 - 2 * day + (60, -60, 0)[day % 3] for day in range(90)]
UNWATCHED = {"unusual": False}

# fmt: off
VERDICTS = {
    "with no target": [
        ({}, RISING, "on track: 145 subscribers, +5 subscribers a day."),
        ({}, FLAT, "on track: 100 subscribers, with no clear trend. Up 2 since last week."),
        (UNWATCHED, SLIDING, "at risk: 700 subscribers, -"),
        (UNWATCHED | RATE, SLOWLY_SLIDING, "at risk: "),
        ({}, FALLING, "off track: 105 subscribers, -5 subscribers a day."),
        (DOWN, FALLING, "on track: 105 subscribers, -5 subscribers a day."),
        (DOWN, RISING, "off track: 145 subscribers, +5 subscribers a day."),
        (COUNT, RISING, "on track: 910 subscribers in 7 days, and rising."),
        (COUNT, FALLING, "off track: 840 subscribers in 7 days, and falling."),
        (COUNT | DOWN, FALLING, "on track: 840 subscribers in 7 days, and falling."),
        (RATE, RISING, "on track: 130 subscribers on a 7-day average, +5 subscribers a day."),
        (RATE | DOWN, RISING, "off track: 130 subscribers on a 7-day average, +5 subscribers a day."),
    ],
    "by a date": [
        (TARGET, ON_PACE,
         "on track: 6,490 subscribers, +18 subscribers a day, and 7,500 by 31 March needs +12 (83% chance)."),
        (TARGET, NEARLY,
         "at risk: 6,490 subscribers, +11 subscribers a day, and 7,500 by 31 March needs +12 (40% chance)."),
        (TARGET, TOO_SLOW,
         "off track: 6,490 subscribers, +1 subscriber a day, and 7,500 by 31 March needs +12 (1% chance)."),
        (BY | {"target": 140}, RISING,
         "on track: 145 subscribers, which meets the target of 140 by 31 January."),
        (BY | DOWN | {"target": 50}, FALLING,
         "on track: 105 subscribers, -5 subscribers a day, and 50 by 31 January needs -2 "),
        (BY | DOWN | {"target": 50}, RISING, "off track: 145 subscribers, +5 subscribers a day"),
        (BY | RATE | {"target": 200}, RISING,
         "on track: 130 subscribers on a 7-day average, +5 subscribers a day"),
        (BY | RATE | DOWN | {"target": 50}, FLAT, "off track: 100 subscribers on a 7-day average"),
        (SUM | {"target": 200}, [10] * 9, "on track: 40 subscribers in total, +10 subscribers a day"),
        (SUM | {"target": 900}, [10] * 9, "off track: 40 subscribers in total, +10 subscribers a day"),
        (COUNT | BY | {"target": 200}, [10] * 9, "on track: 10 subscribers in total"),
        (SUM | DOWN | {"target": 900}, [10] * 9,
         "on track: 40 subscribers in total, +10 subscribers a day, and the limit"),
        (SUM | DOWN | {"target": 35}, [10] * 9,
         "off track: 40 subscribers in total, which is over the limit"),
    ],
    "every period": [
        (MONTHLY | {"target": 200}, [10] * 9,
         "on track: 40 subscribers this month, +10 subscribers a day, and 200 a month"),
        (MONTHLY | {"target": 900}, [10] * 9, "off track: 40 subscribers this month"),
        (MONTHLY | {"target": 40}, [10] * 9,
         "on track: 40 subscribers this month, which meets the target of 40 a month."),
        (MONTHLY | DOWN | {"target": 900}, [10] * 9,
         "on track: 40 subscribers this month, +10 subscribers a day"),
        (MONTHLY | DOWN | {"target": 100}, [10] * 9,
         "off track: 40 subscribers this month, +10 subscribers a day"),
        (COUNT | {"per": "week", "target": 5}, [1] * 9, "on track: 1 subscriber this week"),
        (COUNT | {"per": "quarter", "target": 500}, [10] * 9, "on track: 40 subscribers this quarter"),
    ],
    "kept within": [
        (KEEP | DOWN | {"target": 300}, RISING, "on track: 145 subscribers, within the limit of 300."),
        (KEEP | DOWN | {"target": 160}, RISING,
         "at risk: 145 subscribers, within the limit of 160, but heading"),
        (KEEP | DOWN | {"target": 144}, RISING, "off track: 145 subscribers, beyond the limit of 144."),
        (KEEP | {"target": 100}, FLAT, "on track: 100 subscribers, meeting the floor of 100."),
        (KEEP | {"target": 90, "direction": "up"}, FALLING,
         "at risk: 105 subscribers, meeting the floor of 90, but heading"),
        (KEEP | {"target": 106}, FALLING, "off track: 105 subscribers, below the floor of 106."),
        (KEEP | RATE | DOWN | {"target": 144}, RISING, "off track: 145 subscribers, beyond"),
        (KEEP | RATE | {"target": 90}, FLAT, "on track: 100 subscribers, meeting"),
        (KEEP | COUNT | DOWN | {"target": 9}, [1, 1, 12], "off track: 12 subscribers in a day, beyond"),
    ],
    "while today's count is unfinished": [
        (COUNT, [10, 20, 30, 40, 50, 31], "on track"),
        (COUNT | KEEP | {"target": 9}, [10, 10, 10, 1], "on track: 10 subscribers in a day"),
        (MONTHLY | {"target": 250}, [10, 10, 10, 0],
         "on track: 30 subscribers this month, +10 subscribers a day"),
        (SUM | {"target": 250}, [10, 10, 10, 1], "on track: 31 subscribers in total, +10 subscribers a day"),
    ],
    "after a stall": [
        (UNWATCHED, STALLED,
         "at risk: 6,490 subscribers, and no longer rising. No change since last week."),
        (TARGET | UNWATCHED, STALLED,
         "off track: 6,490 subscribers, unchanged for 14 days, and 7,500 by 31 March needs +12 ("),
        (TARGET | UNWATCHED | {"target": 6800}, STALLED[:-7],
         "on track: 6,490 subscribers, unchanged for 7 days but likely to average +"),
        (SUM | DOWN | {"target": 90}, [10] * 14 + [0] * 15,
         "on track: 0 subscribers in total, unchanged for 15 days, and the limit of 90"),
    ],
    "with sums that binary fractions get wrong": [
        (SUM | DOWN | {"target": 3.3, "unit": "$"}, [1.1, 2.2], "too new to judge: $3.30 in total"),
        (MONTHLY | {"target": 0.8}, [0.7, 0.1], "on track: 0.8 subscribers this month, which meets"),
        (KEEP | {"target": 1000, "unit": "$"}, [1234.56] * 3, "on track: $1,234.56"),
    ],
    "with a target that was met from the first reading": [
        (BY | {"target": 0}, [200, 180, 160], "in doubt: 160 subscribers, against 0 by 31 January. With"),
        (BY | DOWN | {"target": 7500}, RISING, "in doubt"),
        (BY | RATE | {"target": 50}, [60], "in doubt"),
        (MONTHLY | {"target": 0}, [3, 2, 1], "in doubt"),
        (KEEP | {"target": 0}, [200, 190], "in doubt"),
        (KEEP | DOWN | {"target": 0}, [0, 0, 0], "on track"),
    ],
    "with too little data": [
        ({}, [], "not measured: no reading of subscribers has arrived yet."),
        ({}, [5, 6], "too new to judge: 6 subscribers. There is too little data for a verdict yet."),
        (TARGET, [6490],
         "too new to judge: 6,490 subscribers, against 7,500 by 31 March. There is too little"),
        (BY | RATE | {"target": 70}, [60], "too new to judge"),
        (COUNT | KEEP | {"target": 9}, [1], "too new to judge"),
    ],
}
# fmt: on


@pytest.mark.parametrize("shape", VERDICTS)
async def test_the_verdict(world, shape):
    heard, expected = [], []
    for place, (metric, values, words) in enumerate(VERDICTS[shape]):
        goal = await measured(world, values, f"goal-{place}", settings={"name": "It"}, **metric)
        expected.append(f"It is {words}")
        heard.append((await goal.status())["summary"][: len(expected[-1])])
    assert heard == expected


async def test_every_surface_shows_the_same_status(world):
    goal = await measured(world, NEARLY, **TARGET)
    status = await goal.status()
    assert (status["status"], round(status["chance"], 2)) == ("at_risk", 0.4)
    assert status["summary"] in (await world.command("status substack")).shown
    assert "at risk" in (await world.command("list")).shown
    assert "at risk" in (await world.open_home()).shown


async def test_old_data_yields_no_verdict(world):
    goal = await measured(world, ON_PACE, **TARGET)
    await world.wait(days=3, step=DAY)
    status = await goal.status()
    assert (status["status"], status["chance"]) == ("not_measured", None)
    assert status["summary"] == Mentions("no reading since", "4 January", "6,490 subscribers")


async def test_a_chance_that_hovers_at_a_threshold_never_contradicts_its_status(world):
    goal = await measured(world, [6234 + 12.8 * day for day in range(21)], **TARGET)
    seen = []
    for value in (6496, 6484, 6496, 6484):
        await goal.report(value)
        seen.append(await goal.status())
    shown = {(each["status"], int(re.search(r"(\d+)% chance", each["summary"])[1]) >= 60) for each in seen}
    assert shown == {("on_track", True), ("at_risk", False)}


@pytest.mark.parametrize(
    ("metric", "values", "change", "words"),
    [
        ({"unit": "$"}, RISING, 35, "+$5 a day. Up $35 since last week."),
        ({"unit": "%"}, FALLING, -35, "-5 points a day. Down 35 points since last week."),
        (COUNT, [10, 11] * 3 + [10] + [13, 12] * 3 + [13], 15, "last 7 days are up 15 on the week before."),
        (RATE, list(range(128, 100, -2)), -14, "average is down 14 on the week before."),
        ({}, RISING[:5], None, "+5 subscribers a day."),
        (COUNT, RISING, None, "and rising."),
    ],
)
async def test_the_change_since_last_week(world, metric, values, change, words):
    status = await (await measured(world, values, **metric)).status()
    assert status["week_change"] == change
    assert status["summary"].endswith(words)


async def test_a_day_that_was_not_reported_is_no_fall_since_last_week(world):
    goal = await measured(world, [100, 104] * 10, **COUNT)
    await world.wait(days=2, step=DAY)
    await goal.report(100)
    assert (await goal.status())["week_change"] is None


async def test_a_pace_is_not_rounded_to_the_one_that_it_falls_short_of(world):
    goal = await measured(world, [6490 - 11.6 * ago for ago in range(20, -1, -1)], **TARGET)
    assert (await goal.status())["summary"] == Mentions("+11.6 subscribers a day", "needs +11.7")


@pytest.mark.parametrize("answer", [None, "It’s real", "This is the new normal"])
@pytest.mark.parametrize("target", [{}, {"target": 110_000, "by": "2027-03-31"}])
async def test_a_fall_never_reads_as_a_bare_gain(world, answer, target):
    values = [105_000 - 159 * ago + ago * ago % 23 for ago in range(41, -1, -1)]
    goal = await measured(world, values, unit="$", **target)
    for day in range(9):
        await world.wait(days=1, step=DAY)
        await goal.report(63_306 + 96 * day)
        if answer and not day:
            await world.click(world.news()[-1], answer)
        summary = (await goal.status())["summary"]
        assert summary == Mentions("fell from about $105,200", "5 January")
        assert ("Down $4" in summary) == (day < 7)


async def test_the_status_forecasts_from_half_a_year_of_history(world):
    values = [5000 + 7 * day + day * day % 53 for day in range(200)]
    goal = await measured(world, values, **TARGET)
    today = world.now.date()
    readings = [(today - (199 - place) * DAY, value) for place, value in enumerate(values)]
    aim = {"target": 7500, "start": today, "by": date(2027, 3, 31), "today": today}
    expected = outlook(readings, kind="level", direction="up", **aim)
    status = await goal.status()
    assert (status["chance"], status["pace"], status["pace_needed"]) == pytest.approx(astuple(expected))


async def test_a_period_restarts_at_midnight_in_the_goals_time_zone(world):
    goal = await measured(world, settings={"timezone": "Asia/Tokyo"}, **COUNT, per="week", target=40)
    await until(world, at(world, 10, 14, 59))
    await goal.report(30)
    assert (await goal.status())["value"] == 30
    await until(world, at(world, 10, 15, 1))
    await goal.report(2)
    assert (await goal.status())["value"] == 2


@pytest.mark.parametrize(("target", "lead"), [(60, "A quiet week"), (80, "Substack is")])
async def test_a_periods_end_is_one_line_that_has_its_last_day(world, target, lead):
    goal = await measured(world, **COUNT, per="week", target=target, fresh_for="30d")
    await until(world, at(world, 10))
    await goal.history([10] * 7)
    await until(world, at(world, 11, 6))
    await goal.report(15, at="2027-01-10")
    world.news()
    await until(world, at(world, 14))
    [line] = [each for each in world.news() if "Last week" in each.shown]
    assert line.shown == Mentions("Last week", "75 subscribers", f"target of {target}.")
    assert line.text.startswith(lead)
    assert line.buttons == []


async def test_supporting_metrics_are_named_and_do_not_decide_the_status(world):
    limit = KEEP | DOWN | {"unit": "ms", "target": 300}
    goal = await world.goal(metrics={"subscribers": TARGET, "p95": limit})
    await goal.history(ON_PACE)
    await goal.report(340, "p95")
    shown = (await world.command("status substack", user=ANA)).shown
    assert "is on track" in shown
    assert shown == Mentions("p95: 340 ms", "beyond", "300 ms")


async def test_a_period_with_no_report_yet_is_judged_by_the_pace_before_it(world):
    weekly = {"kind": "count", "target": 400, "per": "month", "fresh_for": "9d"}
    letter = await world.goal(metrics={"signups": weekly}, no_run_after="off")
    await world.wait(days=23, step=timedelta(days=23))
    await letter.history([2] * 60, "signups")
    await world.wait(days=5, step=timedelta(days=5))
    status = await letter.status()
    assert (status["status"], status["provisional"]) == ("off_track", False)
    assert status["summary"] == Mentions("Nothing", "this month")


async def test_a_period_that_began_before_the_goal_is_judged_and_names_the_missing_days(world):
    goal = await measured(world, **COUNT, per="quarter", target=9000, fresh_for="9d")
    await world.wait(days=5, step=5 * DAY)
    await goal.history([60, 58, 63, 61, 59, 60])
    status = await goal.status()
    assert (status["status"], status["provisional"]) == ("off_track", False)
    assert status["summary"] == Mentions("Nothing", "1 to 3", "January")


@pytest.mark.parametrize(("direction", "could"), [("up", "close the gap"), ("down", "pass the limit")])
async def test_a_verdict_that_the_missing_days_could_turn_is_at_risk(world, direction, could):
    await world.wait(days=21, step=21 * DAY)
    goal = await measured(world, [10] * 5, **MONTHLY, target=250, direction=direction)
    status = await goal.status()
    assert status["status"] == "at_risk"
    assert status["summary"] == Mentions("1 to 20", "January", f"would {could}")
    assert "chance" not in status["summary"]


async def test_a_silence_within_a_period_is_named(world):
    goal = await measured(world, [10] * 4, **MONTHLY, target=900)
    await world.wait(days=6, step=6 * DAY)
    await goal.report(10)
    assert (await goal.status())["summary"] == Mentions("Nothing", "5 to 9", "January")


@pytest.mark.parametrize(("second", "status"), [(6500, "at_risk"), (6700, "on_track"), (None, "at_risk")])
async def test_a_number_that_seldom_arrives_does_not_stay_too_new(world, second, status):
    goal = await measured(world, [6490], **TARGET, fresh_for="32d")
    await world.wait(days=14, step=14 * DAY)
    if second:
        await goal.report(second)
    seen = await goal.status()
    assert (seen["status"], seen["provisional"]) == (status, False)
    assert "too few" in seen["summary"]


async def test_a_goal_in_doubt_is_on_track_nowhere_until_a_sound_reading_comes(world):
    goal = await measured(world, [99.9] * 8, **KEEP, target=99, unit="%")
    await world.wait(hours=1)
    await goal.report(0)
    status = await goal.status()
    assert status["status"] == "at_risk"
    assert status["summary"] == Mentions("in doubt: 99.9%", "floor of 99%", "reading of 0%")
    for surface in (
        await world.command("status substack"),
        await world.command("list"),
        await world.open_home(),
    ):
        assert "in doubt" in surface.shown
        assert "on track" not in surface.shown
    await world.wait(hours=1)
    await goal.report(99.9)
    assert (await goal.status())["status"] == "on_track"


async def test_a_days_amounts_that_add_up_to_the_limit_are_within_it(world):
    goal = await measured(world, **COUNT | KEEP | DOWN, target=3.3, unit="$")
    for amount in (1.1, 2.2):
        await goal.report(amount)
    status = await goal.status()
    assert (status["status"], status["value"]) == ("on_track", 3.3)
