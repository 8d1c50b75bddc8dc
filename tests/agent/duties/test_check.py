"""The daily goal check and its verdict."""

from datetime import timedelta

import pytest

from tests.agent.duties.kit import CALM, calm, conclude, mornings, shown
from tests.facts import Mentions
from tests.model.scripts import Failure, say
from tests.world import START

WORRY = conclude("at_risk", "Growth has not run for nine days.")


@pytest.mark.parametrize("down_for", [timedelta(minutes=1), timedelta(minutes=10), timedelta(hours=5)])
async def test_a_restart_across_its_time_still_gives_one_check_that_day(model, world, down_for):
    await calm(world)
    await world.wait_until(START + timedelta(hours=22, minutes=44, seconds=30), step=timedelta(days=1))
    await world.restart(after=down_for)
    await world.restart()
    await world.wait(hours=6)
    assert len(model.turns("check")) == 1


async def test_moving_its_time_does_not_check_a_goal_twice_in_a_day(model, world):
    await calm(world)
    await mornings(world)
    await world.goal(**CALM, check_at="15:00")
    await world.wait(hours=12)
    assert len(model.turns("check")) == 1


async def test_joined_goals_are_each_checked_once_and_ahead_of_their_message(model, world):
    for slug, at in (("a", "09:00"), ("b", "09:05"), ("c", "09:30"), ("d", "09:45")):
        await calm(world, f"goal-{slug}", check_at=at)
    model.otherwise = WORRY
    [message] = await mornings(world)
    assert message.shown.count("is at risk") == 4
    await world.wait(hours=12)
    assert len(model.turns("check")) == 4
    await mornings(world)
    assert len(model.turns("check")) == 8


async def test_a_pause_skips_the_check_and_a_hold_does_not(model, world):
    await calm(world, steps={"draft": {"command": ["true"], "effect": "run"}})
    await world.command("hold substack")
    await mornings(world)
    assert len(model.turns("check")) == 1
    await world.command("pause substack")
    await mornings(world, 2)
    assert len(model.turns("check")) == 1


async def test_a_verdict_that_differs_is_shown_everywhere_and_told_once(model, world):
    letter = await calm(world)
    model.on("check", WORRY, WORRY)
    [message] = await mornings(world, 2)
    for text in (message.shown, await shown(world, "status")):
        assert "is on track" in text
        assert text == Mentions("verdict", "is at risk", "Growth has not run for nine days.")
    assert (await world.command("list")).shown == Mentions("on track", "verdict: at risk")
    status = await letter.status()
    assert (status["status"], status["verdict"]["status"]) == ("on_track", "at_risk")

    assert await mornings(world) == []
    assert "verdict" not in await shown(world, "status")


async def test_the_agent_can_doubt_that_a_fresh_number_measures_the_goal(model, world):
    await calm(world)
    model.on("check", conclude("not_measured", "The source repeats one estimate."))
    [message] = await mornings(world)
    assert message.shown == Mentions("verdict", "is not measured", "The source repeats one estimate.")


async def test_an_unmeasured_goal_cannot_be_called_on_track(model, world):
    letter = await world.goal()
    model.on("check", conclude("on_track"), conclude("not_measured"))
    await mornings(world)
    assert "cannot be called" in model.asked("check")[1].result
    assert (await letter.status())["verdict"]["status"] == "not_measured"


@pytest.mark.parametrize("reading", [{"unavailable": "Logged out"}, {"value": 900}])
async def test_a_verdict_lapses_when_the_status_moves_against_it(model, world, reading):
    letter = await calm(world, metrics={"subscribers": {"target": 5000, "keep": True}})
    await mornings(world)
    assert (await letter.status())["verdict"]["status"] == "on_track"
    await letter.report(**reading)
    assert (await letter.status())["verdict"] is None
    assert "verdict" not in await shown(world, "status")


async def test_a_check_with_no_verdict_is_the_first_item_of_the_daily_message(model, world):
    letter = await calm(world)
    await letter.ask(expires_at=START + timedelta(hours=1))
    world.news()
    model.on("check", say("All is well."), say("Really."))
    [message] = await mornings(world)
    assert message.shown.index("did not finish") < message.shown.index("expired")
    assert (await letter.status())["verdict"] is None


async def test_the_daily_message_does_not_wait_for_a_model_that_is_down(model, world):
    await calm(world)
    model.down = Failure(529, "overloaded_error")
    [message] = await mornings(world)
    assert message.shown == Mentions("goal check", "still waiting")


@pytest.mark.parametrize("paused", [False, True])
async def test_the_word_check_gives_the_numbers_and_then_the_verdict(model, world, paused):
    await calm(world)
    if paused:
        await world.command("pause substack")
    model.on("check", WORRY)
    numbers, verdict = await world.say("check substack")
    assert "6,490 subscribers" in numbers.shown
    assert "at risk" in verdict.shown
    assert "Growth has not run for nine days." in verdict.shown
