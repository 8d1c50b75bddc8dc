"""A reached target or a passed date becomes one card."""

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, ON_PACE, at, measured, until
from tests.world import ANA, BEN

LASTING = {"fresh_for": "30d"}


async def reached(world):
    goal = await measured(world, ON_PACE, target=6480, by="2027-03-31", **LASTING)
    await until(world, at(world, 5))
    [card] = world.news()
    return goal, card


async def missed(world, **metric):
    goal = await measured(world, ON_PACE, target=6800, by="2027-01-04", **LASTING | metric)
    await until(world, at(world, 5))
    return goal, world.news()[-1]


async def waiting(world):
    return (await world.command("decisions substack")).shown


async def test_a_reached_target_is_one_card_that_suggests_a_next_within_reach(world):
    goal, card = await reached(world)
    assert card.shown == Mentions("6,480", "31 March", "is met", "6,490 subscribers")
    assert card.shown == Mentions("rule suggests", "7,700", "31 March")
    await goal.report(6510)
    assert "1 to decide" in await waiting(world)
    await world.click(card, "Accept")
    assert card.shown == Mentions("Applied", "target is updated")
    status = await goal.status()
    assert status["status"] == "on_track"
    assert status["summary"] == Mentions("7,700", "31 March needs")


@pytest.mark.parametrize(
    ("option", "summary"),
    [
        (
            "Hold it to the floor of 6,480",
            "6,490 subscribers, meeting the floor of 6,480. Up 126 since last week.",
        ),
        ("Watch it with no target", "6,490 subscribers, +18 subscribers a day. Up 126 since last week."),
        (
            "I will set the next target myself",
            "6,490 subscribers, which meets the target of 6,480 by 31 March. Up 126 since last week.",
        ),
    ],
)
async def test_each_other_option_is_carried_out_and_not_asked_again(world, option, summary):
    goal, card = await reached(world)
    await world.click(card, "Change")
    [choice] = [block for block in world.slack.modal(ANA).blocks if block["type"] == "input"][:1]
    assert await world.submit({choice["block_id"]: option}) == {}
    await world.wait(days=2, step=DAY)
    assert (await goal.status())["summary"] == f"Substack is on track: {summary}"
    assert "Nothing to decide" in await waiting(world)


async def test_a_missed_date_suggests_one_that_the_pace_can_meet(world):
    goal, card = await missed(world)
    assert card.shown == Mentions("6,800", "4 January", "is missed", "6,490 subscribers")
    assert card.shown == Mentions("Move the date", "6,800", "31 January")
    await world.click(card, "Accept")
    assert (await goal.status())["status"] == "on_track"


async def test_the_next_target_is_the_owners_alone(world):
    goal, _ = await missed(world)
    [cards] = await world.say("decisions substack", user=BEN)
    await world.click(cards, "Accept", user=BEN)
    assert (await goal.status())["status"] == "off_track"


async def test_a_date_that_passes_unmeasured_gets_no_verdict_until_a_reading_comes(world):
    goal, _ = await missed(world, fresh_for="2h")
    assert await waiting(world) == Mentions("has passed", "no fresh reading")
    await goal.report(6500)
    shown = await waiting(world)
    assert "1 to decide" in shown
    assert shown == Mentions("is missed", "6,490 subscribers")


async def test_the_card_is_withdrawn_if_the_reading_that_reached_it_is_retracted(world):
    goal = await measured(world, ON_PACE, target=7500, by="2027-03-31")
    await goal.report(7600)
    assert "1 to decide" in await waiting(world)
    await world.command("retract substack")
    assert "Nothing to decide" in await waiting(world)


async def test_a_number_that_hovers_at_its_target_is_asked_about_once(world):
    goal, card = await reached(world)
    for value in (6478, 6482, 6479, 6485):
        await goal.report(value)
        await world.wait(days=1, step=DAY)
    assert world.news() == []
    assert "Accept" in card.buttons


async def test_a_broken_ceiling_is_said_as_one(world):
    await measured(world, [50], kind="count", direction="down", unit="$", target=40, by="2027-03-31")
    assert await waiting(world) == Mentions("$50", "limit of $40", "31 March", "is broken")


async def test_a_leap_that_is_in_doubt_meets_no_target(world):
    goal = await measured(world, [6490, 6495], target=7500, by="2027-03-31")
    await world.wait(hours=1)
    await goal.report(64950)
    assert (await goal.status())["status"] == "at_risk"
    assert "Nothing to decide" in await waiting(world)


async def met_from_the_start(world):
    goal = await measured(world, [200, 190, 180, 170, 160], target=0, by="2027-03-31", unit="open bugs")
    [card] = world.news()
    assert "way is better" in card.shown
    assert (await goal.status())["status"] == "at_risk"
    return goal, card


async def test_a_target_met_from_the_first_reading_is_turned_round_by_a_click(world):
    goal, card = await met_from_the_start(world)
    await world.click(card, "Turn it round: lower is better")
    assert (await goal.status())["summary"] == Mentions(
        "on track", "160 open bugs", "-10 open bugs a day", "0 by", "31 March"
    )
    assert "Nothing to decide" in await waiting(world)


async def test_a_direction_that_the_owner_confirms_makes_it_a_target_met(world):
    goal, card = await met_from_the_start(world)
    await world.click(card, "Keep it: higher is better")
    await goal.report(165)
    assert (await goal.status())["status"] == "on_track"
    shown = await waiting(world)
    assert "1 to decide" in shown
    assert "is met" in shown


async def test_a_target_that_is_met_as_it_is_edited_is_asked_about_until_it_is_mended(world):
    goal = await measured(world, [50, 100, 150, 200])
    await world.command("edit")
    await world.submit({"Target": "100", "by": "2027-03-31"})
    assert "way is better" in world.news()[-1].shown
    assert (await goal.status())["status"] == "at_risk"
    await world.command("edit")
    await world.submit({"Target": "210"})
    assert "Nothing to decide" in await waiting(world)
    await goal.report(215)
    assert "is met" in await waiting(world)


async def test_a_floor_that_is_far_below_the_first_reading_is_asked_about(world):
    goal = await measured(world, [800, 900, 1100, 1300], target=300, keep=True, unit="ms")
    [card] = world.news()
    assert (await goal.status())["status"] == "at_risk"
    await world.click(card, "Turn it round: lower is better")
    assert (await goal.status())["status"] == "off_track"


@pytest.mark.parametrize("floor", [{"target": 99}, {"target": 10, "direction": "up"}])
async def test_a_floor_that_is_near_or_has_its_direction_stated_asks_nothing(world, floor):
    goal = await measured(world, [99.9] * 3, keep=True, **floor)
    assert ((await goal.status())["status"], world.news()) == ("on_track", [])


async def test_a_card_for_a_date_that_only_a_wrong_clock_had_passed_is_withdrawn(world):
    await measured(world, ON_PACE, target=7500, by="2027-03-31")
    await world.restart(after=365 * DAY)
    assert "has passed" in await waiting(world)
    await world.restart(after=-365 * DAY + DAY / 100)
    assert "Nothing to decide" in await waiting(world)
