"""What is stored of a reading, and which one becomes the key number."""

from datetime import timedelta

import pytest

from bot.metrics.readings import day_sums, time_series
from bot.spec import Kind
from bot.workflows.queries import named
from tests.facts import Mentions
from tests.goals.kit import DAY, ON_PACE, TARGET, measured


async def stored(goal):
    return [(each["value"], each["state"]) for each in (await goal.get("/v1/readings"))["readings"]]


async def test_a_true_zero_is_stored_and_shown(world):
    goal = await measured(world, [3, 1, 0])
    assert (await goal.status())["value"] == 0
    assert ": 0 subscribers" in (await world.command("status substack")).shown


async def test_could_not_measure_is_never_zero(world):
    goal = await measured(world, ON_PACE)
    await goal.report(unavailable="The login has expired.")
    status = await goal.status()
    assert (status["status"], status["value"]) == ("not_measured", 6490)
    assert status["summary"] == Mentions("not be measured", "The login has expired")
    assert (await stored(goal))[0] == (None, "unavailable")


async def test_what_is_not_a_finite_number_is_refused(world):
    goal = await measured(world)
    for value in (float("nan"), float("inf"), "NaN", "-Infinity", True):
        assert "value" in (await goal.report(value, expect=400))["error"]
    assert await stored(goal) == []


async def test_a_reading_keeps_its_time_run_and_action(world):
    goal = await measured(world)
    await goal.report(5, at="2027-01-03T22:15:00Z", run="r7", action="referrals")
    [reading] = (await goal.get("/v1/readings"))["readings"]
    assert (reading["at"], reading["run"], reading["action"]) == ("2027-01-03T22:15:00Z", "r7", "referrals")


async def test_a_reading_is_the_same_by_its_id_or_else_its_time(world):
    goal = await measured(world, kind="count")
    for _ in range(2):
        await goal.report(1, id="a")
        await goal.report(10, at=world.now - timedelta(hours=1))
        await goal.report(100)
    assert (await goal.status())["value"] == 211


async def test_a_late_reading_does_not_become_the_key_number(world):
    goal = await measured(world, [6490])
    await goal.report(6400, at=world.now - DAY)
    assert (await goal.status())["value"] == 6490


@pytest.mark.parametrize("days_ahead", [2, 400])
async def test_a_reading_dated_in_the_future_never_counts_and_renews_nothing(world, days_ahead):
    goal = await measured(world, [6490])
    assert "in the future" in (await goal.report(9000, at=world.now + days_ahead * DAY))["warnings"][0]
    await world.wait(days=3, step=DAY)
    assert (await goal.status())["value"] == 6490
    assert await goal.alarms() == ["stale"]


async def test_a_reading_a_few_hours_ahead_counts_when_its_time_comes(world):
    goal = await measured(world, [6490])
    await goal.report(6500, at=world.now + timedelta(hours=2))
    assert (await goal.status())["value"] == 6490
    await world.wait(hours=2)
    assert (await goal.status())["value"] == 6500


async def test_a_count_for_a_date_replaces_that_days_sum(world):
    goal = await measured(world, kind="count")
    await goal.report(2)
    await goal.report(3)
    for so_far in (6, 9, 6):
        await goal.report(so_far, at="2027-01-04")
        assert (await goal.status())["value"] == so_far


async def test_todays_figure_sent_again_unchanged_is_still_fresh(world):
    goal = await measured(world, kind="count", fresh_for="2h")
    for _ in range(4):
        await goal.report(6, at="2027-01-04")
        await world.wait(hours=1)
    assert world.news() == []
    assert await stored(goal) == [(6, "counted")]


async def test_retracting_a_days_count_brings_back_what_it_replaced(world):
    goal = await measured(world, kind="count")
    await goal.report(2)
    await goal.report(600, at="2027-01-04")
    await world.command("retract substack")
    assert (await goal.status())["value"] == 2


async def test_a_typed_reading_is_echoed_and_stays_in_history_when_undone(world):
    goal = await measured(world, [6490])
    [echo] = await world.say("report substack 6590")
    assert "6,590 subscribers" in echo.shown
    await world.click(echo, "Undo")
    assert (await goal.status())["value"] == 6490
    assert await stored(goal) == [(6590, "retracted"), (6490, "counted")]


@pytest.mark.parametrize("broken", [0, 64.9])
async def test_a_broken_source_is_suspect_and_not_a_collapse(world, broken):
    goal = await measured(world, ON_PACE, **TARGET)
    await world.wait(hours=1)
    assert "far from" in (await goal.report(broken))["warnings"][0]
    status = await goal.status()
    assert (status["status"], status["value"]) == ("at_risk", 6490)
    [asked] = world.news()
    assert "It’s real" in asked.buttons


@pytest.mark.parametrize(("days_ago", "suspect"), [(2, False), (3, True)], ids=["a Saturday", "a Friday"])
async def test_with_quiet_weekends_only_a_working_days_zero_is_suspect(world, days_ago, suspect):
    goal = await measured(world, kind="count")
    day = world.now.date() - days_ago * DAY
    before = [day - ago * DAY for ago in range(1, 22)]
    amounts = [{"metric": "subscribers", "at": each, "value": 90 * (each.weekday() < 5)} for each in before]
    await goal.post("/v1/readings", amounts)
    await goal.report(0, at=day)
    assert (await stored(goal))[0] == (0, "suspect" if suspect else "counted")


async def test_suspect_readings_renew_nothing_and_the_alarm_names_them(world):
    goal = await measured(world, ON_PACE, **TARGET)
    for _ in range(3):
        await world.wait(days=1, step=DAY)
        await goal.report(0)
    alarms = {each["kind"]: each["summary"] for each in (await goal.status())["alarms"]}
    assert alarms.keys() == {"stale", "unusual"}
    assert alarms["stale"] == Mentions("0, is", "in doubt")


async def test_a_fall_that_the_owner_confirms_counts(world):
    goal = await measured(world, ON_PACE, **TARGET)
    await world.wait(hours=1)
    await goal.report(12)
    [shown] = await world.say("status substack")
    await world.click(shown, "It’s real")
    status = await goal.status()
    assert (status["status"], status["value"]) == ("off_track", 12)


async def test_a_confirmed_count_replaces_its_day(world):
    goal = await measured(world, [100] * 10, kind="count")
    await goal.report(1, at="2027-01-03")
    await goal.report(1, at="2027-01-04")
    await world.wait(days=1, step=DAY)
    await goal.report(100, at="2027-01-04")
    await goal.report(0, at="2027-01-04")
    [shown] = await world.say("status substack")
    await world.click(shown, "It’s real")
    # Both days that were in doubt count: neither is left out unasked.
    assert (await goal.status())["value"] == 501


async def test_a_corrected_reading_ends_the_doubt(world):
    goal = await measured(world, ON_PACE)
    await world.wait(days=1, step=DAY)
    await goal.report(0, at="2027-01-05")
    await goal.report(6500, at="2027-01-05")
    assert "suspect" not in (await world.command("status substack")).shown


def every_second(world, many, value):
    return [
        {"metric": "subscribers", "value": value, "at": world.now - timedelta(seconds=ago)}
        for ago in range(many)
    ]


async def test_a_busy_goals_confirmed_reading_counts_when_its_time_comes(world):
    letter = await world.goal()
    await letter.post("/v1/readings", every_second(world, day_sums.MOST_UNSUMMED, 500))
    await letter.report(3, at=world.now + timedelta(hours=2))
    await world.click(await world.command("status"), "It’s real")
    await world.wait(hours=3)
    assert (await letter.status())["value"] == 3


async def test_a_goal_that_was_read_before_its_sums_caught_up_counts_nothing_twice(world):
    letter, database = await world.goal(), world.pulse.services.database
    read_early = await database.read(named, "substack")
    await letter.post("/v1/readings", every_second(world, 400, 1))
    days = await database.read(time_series.daily, read_early, "subscribers", Kind.COUNT, world.now.date())
    assert days == [(world.now.date(), 400)]
    assert await database.read(day_sums.listed, read_early, "subscribers") == 400
