"""The daily message and the weekly line."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, NEARLY, ON_PACE, TARGET, TOO_SLOW, at, measured, posts, steady, until
from tests.world import ANA

MARGINAL = [6490 - 12.2 * ago for ago in range(20, -1, -1)]


async def by_day(world, days):
    """What the owner hears on each of the next days on which they hear anything."""
    heard = {}
    for _ in range(days):
        await world.wait(days=1, step=DAY)
        if news := world.news():
            heard[world.now.day] = [each.shown for each in news]
    return heard


async def test_it_comes_at_nine_in_the_owners_time_zone(world):
    world.slack.users[ANA].tz = "America/Los_Angeles"
    await steady(world, TOO_SLOW)
    await until(world, at(world, 4, 16, 59))
    assert world.news() == []
    await until(world, at(world, 4, 17))
    [daily] = world.news()
    assert daily.username == "Substack Pulse"
    assert daily.shown == Mentions("Substack", "is off track", "6,490 subscribers")


async def test_an_unchanged_status_is_repeated_weekly_with_no_quiet_line_beside_it(world):
    await steady(world, ON_PACE, "healthy", check_at="08:00")
    await steady(world, TOO_SLOW)
    heard = await by_day(world, 9)
    assert list(heard) == [5, 12]
    assert all("is off track" in daily for [daily] in heard.values())


async def test_a_clearly_worse_status_is_told_at_the_next_check_and_a_recovery_after_three(world):
    goal = await measured(world, ON_PACE, **TARGET, fresh_for="300d", unusual=False)
    await goal.report(6140)
    assert list(await by_day(world, 1)) == [5]
    await world.command("retract substack")
    [(day, [daily])] = (await by_day(world, 4)).items()
    assert day == 8
    assert "is on track" in daily


async def test_a_marginal_turn_is_shown_at_once_and_told_when_it_has_held(world):
    goal = await steady(world, MARGINAL)
    assert (await goal.status())["status"] == "at_risk"
    [(day, [daily])] = (await by_day(world, 4)).items()
    assert day == 7
    assert "is at risk" in daily


async def test_a_marginal_turn_that_passes_is_not_told_but_the_weekly_line_has_the_true_colour(world):
    await steady(world, ON_PACE, "healthy")
    goal = await steady(world)
    heard = await by_day(world, 6)
    await measured(world, **TARGET | {"target": 8000}, fresh_for="300d")
    world.news()
    heard |= await by_day(world, 1)
    assert (await goal.status())["status"] == "at_risk"
    await steady(world, ())
    world.news()
    heard |= await by_day(world, 4)
    [(day, [weekly])] = heard.items()
    assert day == 11
    assert weekly.startswith("Where things stand")
    assert "Substack is at risk" in weekly


async def test_goals_that_linger_share_one_message_a_week(world):
    await steady(world, TOO_SLOW, "first", check_at="08:00")
    await by_day(world, 3)
    await steady(world, TOO_SLOW, "second")
    heard = await by_day(world, 13)
    assert list(heard) == [8, 12, 19]
    assert [daily.count("is off track") for [daily] in heard.values()] == [1, 2, 2]


async def test_a_question_that_blocks_nothing_waits_for_it_and_is_answered_in_place(world):
    goal = await steady(world)
    asked = await goal.ask(recommend="Publish")
    assert world.news() == []
    await until(world, at(world, 5))
    [daily] = world.news()
    await world.click(daily, "Accept")
    assert (await goal.decision(asked))["answer"]["option"] == "Publish"
    assert "Answered by" in daily.shown


@pytest.mark.parametrize(("goals", "messages"), [(3, 3), (4, 1)])
async def test_past_three_goals_the_messages_are_joined(world, goals, messages):
    for place in range(goals):
        await steady(world, NEARLY, f"goal-{place}", check_at=f"0{place + 5}:00")
    await world.wait_until(at(world, 5, 23))
    news = world.news()
    assert len(news) == messages
    assert sum(each.shown.count("is at risk") for each in news) == goals


async def test_a_fourth_goal_does_not_bring_a_second_message_for_the_others(world):
    for place in range(3):
        goal = await steady(world, ON_PACE, f"goal-{place}")
    await goal.ask(blocks="the issue")
    await until(world, at(world, 5, 10))
    await steady(world, ON_PACE, "fourth", check_at="15:00")
    world.news()
    await until(world, at(world, 5, 16))
    assert world.news() == []


@pytest.mark.parametrize("goals", [2, 5])
async def test_a_week_of_silence_ends_in_one_line_for_all_goals(world, goals):
    for place in range(goals):
        await steady(world, ON_PACE, f"goal-{place}")
    line = f"A quiet week, and I am still watching. Your {goals} goals: {goals} on track."
    assert await by_day(world, 8) == {11: [line]}


async def needy(world, time="09:00", zone="UTC"):
    """A goal that is in every daily message, and a digest at the same time of day."""
    world.slack.users[ANA].tz = zone
    goal = await steady(world, check_at=time)
    await goal.ask(blocks="the issue")
    await world.command(f"digest here {time}")
    world.news()


async def test_restarts_around_the_checks_time_give_one_check_and_one_digest(world):
    await needy(world)
    await until(world, at(world, 5, 8, 58))
    await world.restart(after=timedelta(minutes=5))
    await world.restart()
    await world.wait_until(at(world, 5, 23))
    assert (len(world.news()), len(posts(world))) == (1, 1)


async def test_days_of_downtime_are_not_made_up_for(world):
    await needy(world)
    await world.restart(after=timedelta(days=3, hours=-4))
    await world.wait_until(at(world, 7, 23))
    assert sum("is on track" in each.shown for each in world.news()) == 1
    assert len(posts(world)) == 1


async def test_moving_the_time_later_gives_no_second_one_that_day(world):
    await needy(world)
    await until(world, at(world, 5, 10))
    world.slack.users[ANA].tz = "America/New_York"
    await world.command("digest here 15:00")
    await world.wait_until(at(world, 5, 23))
    assert (len(world.news()), len(posts(world))) == (1, 1)


@pytest.mark.parametrize("change", [datetime(2027, 3, 28, tzinfo=UTC), datetime(2027, 10, 31, tzinfo=UTC)])
async def test_a_clock_change_gives_one_check_and_one_digest(world, change):
    await world.wait_until(change - DAY / 2, step=400 * DAY)
    await needy(world, "02:30", "Europe/Berlin")
    await until(world, change - timedelta(hours=1))
    await world.wait(hours=5, step=timedelta(minutes=30))
    assert (len(world.news()), len(posts(world))) == (1, 1)
    await world.wait(days=1)
    assert (len(world.news()), len(posts(world))) == (1, 2)
