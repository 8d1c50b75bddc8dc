"""A number that leaves its usual range is an alarm, which is followed until the number is back."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, around, measured
from tests.world import CLEO

COUNT = {"kind": "count", "unit": "signups"}


async def next_day(world, goal, value):
    """Gives the alarms that its reading raises. The daily message, an hour before, counts as read."""
    await world.wait(days=1, step=DAY)
    world.news()
    await goal.report(value)
    return world.news()


async def dropped(world, values=None, to=55, **metric):
    goal = await measured(world, values or around(100), **COUNT | metric)
    [alarm] = await next_day(world, goal, to)
    return goal, alarm


async def test_a_drop_is_told_as_its_reading_arrives_with_what_is_usual(world):
    goal, alarm = await dropped(world)
    assert alarm.shown == Mentions("fell to 55", "today", "a Tuesday is usually", "to")
    assert alarm.buttons[:3] == [
        "It’s real",
        "The source is broken",
        "This is the new normal",
    ]
    assert await goal.alarms() == ["unusual"]
    assert (await goal.status())["status"] != "on_track"


async def test_a_drop_that_lasts_is_one_alarm_and_its_end_is_noted(world):
    goal, alarm = await dropped(world)
    for value in around(55, 20):
        assert await next_day(world, goal, value) == []
    assert await goal.alarms() == ["unusual"]
    assert alarm.shown == Mentions("fell on 5 January", "today")
    await next_day(world, goal, 101)
    assert await goal.alarms() == []
    await world.wait(days=1, step=DAY)
    assert "back to the usual" in world.news()[0].shown


async def test_a_typo_that_is_corrected_ends_the_alarm_and_made_again_raises_it_again(world):
    goal = await measured(world, **COUNT)
    days = [
        {"metric": "subscribers", "value": value, "at": str(world.now.date() - ago * DAY)}
        for ago, value in enumerate(around(100), 1)
    ]
    await goal.post("/v1/readings", days)
    for value, alarms in ((10, ["unusual"]), (100, []), (10, ["unusual"])):
        await goal.report(value, at=days[0]["at"])
        assert await goal.alarms() == alarms


async def test_a_real_drop_is_asked_about_once_and_a_further_one_is_news(world):
    goal, alarm = await dropped(world)
    await world.click(alarm, "It’s real")
    assert alarm.shown == Mentions("Ana said", "is real")
    assert (await goal.status())["status"] == "off_track"
    for value in around(55, 4):
        assert await next_day(world, goal, value) == []
    [further] = await next_day(world, goal, 25)
    assert "fell to 25" in further.shown


async def test_the_way_back_from_a_real_drop_is_a_daily_line_and_no_surprise(world):
    goal, alarm = await dropped(world)
    await world.click(alarm, "It’s real")
    assert await next_day(world, goal, 100) == []
    await world.wait(days=1, step=DAY)
    [daily] = world.news()
    assert "back to the usual" in daily.shown
    assert "Good news" not in daily.shown


async def test_the_new_normal_is_what_later_days_are_compared_with(world):
    goal, alarm = await dropped(world)
    await world.click(alarm, "This is the new normal")
    for value in around(55, 9):
        assert await next_day(world, goal, value) == []
    [again] = await next_day(world, goal, 30)
    assert again.shown == Mentions("fell to 30", "usually 51 to 58")


async def test_a_broken_source_is_left_out_and_asked_about_again_if_it_goes_on(world):
    goal, alarm = await dropped(world)
    await world.click(alarm, "The source is broken")
    assert await goal.alarms() == ["not_measured"]
    await next_day(world, goal, 54)
    assert await goal.alarms() == ["unusual"]
    await next_day(world, goal, 99)
    assert await goal.alarms() == []


async def test_a_second_answer_and_a_strangers_change_nothing(world):
    goal, alarm = await dropped(world)
    status = await world.command("status substack")
    await world.click(alarm, "It’s real")
    await world.click(status, "The source is broken")
    assert await goal.alarms() == []
    assert (await world.command("status substack", user=CLEO)).buttons == []


async def test_the_pace_of_a_sum_starts_from_the_new_level_and_the_sum_stays_true(world):
    history = around(100)
    goal, alarm = await dropped(world, history, to=60, target=3000, per="month")
    await world.click(alarm, "It’s real")
    status = await goal.status()
    assert (status["status"], status["value"]) == ("off_track", sum(history[-4:]) + 60)
    assert 55 < status["pace"] < 65


async def test_a_levels_fall_is_neither_pace_nor_hidden(world):
    values = [98_000 + 159 * day + each - 500 for day, each in enumerate(around(500, noise=0.1))]
    goal, alarm = await dropped(
        world, values, to=63_306, kind="level", unit="$", target=110_000, by="2027-03-31"
    )
    assert alarm.shown == Mentions("fell to $63,306", "I expected $104,")
    assert (await goal.status())["status"] == "off_track"
    await world.click(alarm, "This is the new normal")
    assert (await world.command("status substack")).shown == Mentions("5 January", "its new level")


async def test_a_confirmed_leap_is_not_asked_about_twice(world):
    goal, alarm = await dropped(world, around(6_495, noise=0.001), to=64_950, kind="level")
    await world.click(alarm, "This is the new normal")
    for value in (64_960, 64_940, 64_990):
        assert await next_day(world, goal, value) == []
    assert await goal.alarms() == []


async def test_a_number_that_repeats_itself_is_told_until_it_changes(world):
    goal = await measured(world, [1000 + each for each in range(0, 600, 15)], kind="rate")
    told = [await next_day(world, goal, 1585) for _ in range(5)]
    [alarm] = [each for day in told for each in day]
    assert alarm.shown == Mentions("since 5 January", "exactly 1,585")
    await world.click(alarm, "It’s real")
    assert await next_day(world, goal, 1585) == []
    assert await goal.alarms() == []


async def test_a_good_surprise_is_one_line_in_the_daily_message(world):
    goal = await measured(world, around(100), **COUNT)
    assert await next_day(world, goal, 170) == []
    await world.wait(days=1, step=DAY)
    assert world.news()[0].shown == Mentions("Good news", "rose to 170")
    assert await goal.alarms() == []


async def test_a_drop_among_days_that_arrive_together_is_not_lost(world):
    goal = await measured(world, around(100), **COUNT, fresh_for="10d")
    await world.wait(days=3, step=DAY)
    await goal.history([50, 99, 101])
    world.news()
    await world.wait(days=1, step=DAY)
    assert world.news()[0].shown == Mentions("fell to 50", "back to the usual")


async def test_a_day_of_single_amounts_is_judged_once_it_is_over(world):
    goal = await measured(world, **COUNT)
    midnight = world.now.replace(hour=0)

    def hours(day, many, value):
        return [
            {"metric": "subscribers", "value": value, "at": day + timedelta(hours=hour)}
            for hour in range(many)
        ]

    days = [hours(midnight - ago * DAY, 20, value) for ago, value in enumerate(around(100, 30), 1)]
    await goal.post("/v1/readings", [each for day in [*days, hours(midnight, 9, 100)] for each in day])
    await world.wait(hours=13)
    assert await goal.alarms() == []
    await world.wait(hours=1)
    assert await goal.alarms() == ["unusual"]


async def test_todays_figure_so_far_is_no_drop(world):
    goal = await measured(world, **COUNT)
    today = world.now.date()
    days = [(today - ago * DAY, value) for ago, value in enumerate([30, *around(100)])]
    await goal.post(
        "/v1/readings", [{"metric": "subscribers", "value": value, "at": str(day)} for day, value in days]
    )
    assert await goal.alarms() == []


@pytest.mark.parametrize(
    ("metrics", "name", "alarms"),
    [
        ({"subscribers": {"unusual": False}}, "subscribers", []),
        ({"subscribers": {}, "opens": {}}, "opens", []),
        ({"subscribers": {}, "opens": {"unusual": True}}, "opens", ["unusual"]),
    ],
)
@pytest.mark.parametrize("last", [600, 0])
async def test_which_metrics_are_watched(world, metrics, name, alarms, last):
    goal = await world.goal(metrics=metrics)
    await goal.history([*around(1000, noise=0.01), last], name)
    assert await goal.alarms() == alarms


async def test_turning_it_off_closes_the_alarm(world):
    goal, alarm = await dropped(world)
    await measured(world, **COUNT, unusual=False)
    assert await goal.alarms() == []
    assert "settings changed" in alarm.shown
