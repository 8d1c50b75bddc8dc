"""Which readings are too odd to count unasked, and how a doubt ends."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, TARGET, measured
from tests.history.kit import counted, export, imported


async def states(goal):
    return [each["state"] for each in reversed((await goal.get("/v1/readings"))["readings"])]


async def test_small_sales_count(world):
    goal = await measured(world, kind="count")
    for amount in [499] * 7 + [9] * 3 + [499]:
        await world.wait(minutes=1)
        assert (await goal.report(amount))["warnings"] == []
    assert (await goal.status())["value"] == 4019


async def test_a_large_sale_among_small_ones_counts(world):
    goal = await measured(world, [90] * 3, kind="count")
    await goal.post("/v1/readings", [{"metric": "subscribers", "value": each} for each in [9] * 7 + [499]])
    assert (await goal.status())["value"] == 832


@pytest.mark.parametrize("way", ["api", "date", "ping", "typed", "file"])
async def test_a_digit_too_many_meets_no_target_however_it_arrives(world, way):
    goal = await measured(world, [6495], **TARGET)
    if way == "ping":
        await world.http.get(f"/ping/{goal.ping_url.rpartition('/')[2]}?metric=subscribers:64950")
        await world.settle()
    elif way == "typed":
        await world.say("report substack 64950")
    elif way == "file":
        assert "aside 1 day" in (await imported(world, export([64950]))).shown
    else:
        await goal.report(64950, at="2027-01-04" if way == "date" else None)
    assert (await counted(goal), (await goal.status())["value"]) == ([6495], 6495)
    assert "Nothing to decide" in (await world.command("decisions substack")).shown


@pytest.mark.parametrize("typed", [64950, 0])
async def test_a_typed_leap_or_fall_is_confirmed_on_its_echo(world, typed):
    goal = await measured(world, [6495])
    [echo] = [each for each in await world.say(f"report substack {typed}") if "Undo" in each.buttons]
    assert ("not counted" in echo.shown, echo.buttons) == (True, ["It’s real", "Undo"])
    await world.click(echo, "It’s real")
    assert ((await goal.status())["value"], echo.buttons) == (typed, ["Undo"])


async def test_a_typed_slip_in_a_young_count_is_doubted(world):
    goal = await measured(world, [130] * 3, kind="count")
    await world.say("report substack 1300")
    assert await counted(goal) == [130] * 3


@pytest.mark.parametrize("kind", ["level", "rate"])
@pytest.mark.parametrize("usual", [99.9, 0.999])
async def test_uptime_that_reads_zero_every_hour_is_in_doubt_and_not_on_track(world, kind, usual):
    goal = await measured(world, [usual] * 8, kind=kind, target=usual * 0.99, keep=True)
    for _ in range(2):
        await world.wait(hours=1)
        await goal.report(0)
    assert (await states(goal))[-2:] == ["suspect"] * 2
    assert (await goal.status())["status"] != "on_track"


async def test_a_few_things_may_come_and_go(world):
    goal = await measured(world, [3, 3, 0, 2, 40])
    assert await counted(goal) == [3, 3, 0, 2, 40]


async def test_the_owner_hears_of_a_doubted_reading_that_a_sound_one_follows(world):
    goal = await measured(world, [6495], fresh_for="30d")
    for value in (0, 6500):
        await world.wait(hours=1)
        await goal.report(value)
    assert await states(goal) == ["counted", "dismissed", "counted"]
    await world.wait(days=1, step=DAY)
    assert any(each.shown == Mentions("I doubted", "reading of 0") for each in world.news())


async def test_a_large_amount_stays_in_doubt_until_someone_answers(world):
    goal = await measured(world, [100] * 7, kind="count")
    for amount in (5000, 100):
        await world.wait(hours=1)
        await goal.report(amount)
    await world.click(await world.command("status substack"), "It’s real")
    assert (await goal.status())["value"] == 5800


async def test_a_doubt_comes_back_when_its_correction_is_undone(world):
    goal = await measured(world, [6490, 6495])
    await goal.report(0)
    await goal.report(6500, at="2027-01-04")
    await world.command("retract substack")
    assert await states(goal) == ["counted", "retracted", "counted", "suspect"]


async def test_a_broken_source_is_asked_about_once_and_measures_nothing_until_it_is_mended(world):
    goal = await measured(world, [99.9] * 8)
    await world.wait(hours=1)
    await goal.report(0)
    await world.click(await world.command("status substack"), "The source is broken")
    await world.wait(hours=1)
    assert "not counted" in (await goal.report(0))["warnings"][0]
    assert ((await goal.status())["status"], await goal.alarms()) == ("not_measured", ["not_measured"])
    await goal.report(99.8, at=world.now + timedelta(seconds=1))
    assert ((await goal.status())["value"], await goal.alarms()) == (99.8, [])


async def test_a_large_sale_is_not_dropped_when_another_is_believed(world):
    goal = await measured(
        world, [9] * 7, kind="count", target=9000, by="2027-03-31", **{"from": "2026-12-01"}
    )
    await goal.post("/v1/readings", [{"metric": "subscribers", "value": each} for each in [499] + [9] * 9])
    await world.wait(days=1, step=DAY)
    assert (await goal.report(499))["warnings"] == []
    await world.click(await world.command("status substack"), "It’s real")
    assert (await goal.status())["value"] == 1142


async def test_the_launch_day_of_a_backfill_is_asked_about(world):
    goal = await measured(world, [20] * 8 + [150, 60, 100, 160], kind="count")
    [alarm] = world.news()
    assert "rose to 160" in alarm.shown
    await world.click(alarm, "It’s real")
    assert "150" in alarm.shown
    await world.click(alarm, "It’s real")
    assert set(await states(goal)) == {"counted"}


@pytest.mark.parametrize("lists", [[[0, 0, 99.9]], [[0], [0], [99.9]], [[0], [0, 99.9]]])
async def test_doubted_readings_in_a_row_stay_a_question(world, lists):
    goal = await measured(world, [99.9] * 8)
    for values in lists:
        await world.wait(hours=3)
        hours = enumerate(reversed(values))
        await goal.post(
            "/v1/readings",
            [
                {"metric": "subscribers", "value": each, "at": world.now - timedelta(hours=ago)}
                for ago, each in hours
            ],
        )
    assert await goal.alarms() == ["unusual"]
    assert (await world.command("status substack")).shown == Mentions("2 readings", "subscribers", "far from")
