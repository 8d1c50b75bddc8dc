"""A default by a time."""

from datetime import timedelta

import pytest

from tests.agent.duties.kit import CALM, RUN, calm, mornings, shown
from tests.facts import Mentions


async def with_a_default(world, letter, options=RUN, **more):
    default = {"default": "Retry", "default_at": world.now + timedelta(hours=2)}
    return await letter.ask("Fetch again?", options, **default | more)


async def state(letter, asked):
    return (await letter.decision(asked))["state"]


async def test_a_default_is_stated_taken_on_time_and_never_passed_off_as_the_owners(world):
    letter = await calm(world)
    asked = await with_a_default(world, letter, kind="preference")
    [card] = world.news()
    assert "I take “Retry”" in card.shown
    await world.wait(minutes=119)
    assert await state(letter, asked) == "open"
    await world.wait(minutes=2)
    answer = (await letter.decision(asked))["answer"]
    assert (answer["option"], answer["by"]) == ("Retry", "default")
    assert "Taken by default" in card.shown
    assert "By default" in await shown(world, "log")
    assert "Retry" not in await shown(world, "memory")
    assert "default was taken" in (await mornings(world))[0].shown


@pytest.mark.parametrize("option", ["Retry", {"label": "Retry", "effect": "spend"}])
async def test_only_a_plain_run_can_be_a_default(world, option):
    refusal = await with_a_default(world, await calm(world), [option, "Skip"], expect=400)
    assert refusal["error"] == Mentions("only", "effect is run")


async def test_while_runs_need_approval_a_card_has_no_default(world):
    letter = await calm(world, autonomy={"run": "ask"})
    asked = await with_a_default(world, letter, blocks="the fetch")
    assert "I take" not in world.news()[0].shown
    await world.wait(hours=3)
    assert await state(letter, asked) == "open"


@pytest.mark.parametrize("change", ["autonomy", "pause"])
async def test_a_default_is_dropped_if_it_is_no_longer_allowed_when_it_falls_due(world, change):
    letter = await calm(world)
    asked = await with_a_default(world, letter)
    [card] = world.news()
    await (
        world.command("pause substack") if change == "pause" else world.goal(**CALM, autonomy={"run": "ask"})
    )
    await world.wait(hours=3)
    assert await state(letter, asked) == "open"
    assert "I take" not in card.shown


async def test_the_time_runs_only_from_when_the_card_arrives(world):
    letter = await calm(world)
    world.slack.rate_limit("chat.postMessage", times=3, retry_after=3_600)
    asked = await with_a_default(world, letter)
    await world.wait(hours=2, step=timedelta(hours=1))
    assert world.news() == []
    await world.wait(hours=2, step=timedelta(hours=1))
    assert len(world.news()) == 1
    assert await state(letter, asked) == "open"
    await world.wait(minutes=65)
    assert await state(letter, asked) == "answered"


async def test_downtime_moves_the_deadline_and_the_card_shows_the_new_one(world):
    letter = await calm(world)
    asked = await with_a_default(world, letter)
    [card] = world.news()
    await world.wait(hours=1)
    await world.restart(after=timedelta(hours=5))
    await world.wait(minutes=55, step=timedelta(minutes=20))
    assert await state(letter, asked) == "open"
    assert "17:00" in card.shown
    await world.wait(minutes=10)
    assert await state(letter, asked) == "answered"


async def test_time_in_which_no_click_could_be_heard_does_not_count(stopped_world, caplog):
    world = stopped_world
    await world.start(socket=True)
    letter = await calm(world)
    asked = await with_a_default(world, letter)
    [card] = world.news()
    world.slack.refuse_sockets = True
    await world.slack.cut_socket()
    await world.wait(hours=5)
    assert await state(letter, asked) == "open"

    world.slack.refuse_sockets = False
    await world.slack.connected()
    await world.say("status")
    await world.wait(seconds=15)
    assert await state(letter, asked) == "open"
    assert "17:00" in card.shown
    assert all("Failed to connect" in each.message for each in caplog.records if each.levelname == "ERROR")
    caplog.clear()
