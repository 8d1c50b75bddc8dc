"""What adds up, what replaces, and what the reply says of it."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.goals.kit import DAY, measured
from tests.history.kit import counted
from tests.world import ANA

TODAY = "2027-01-04"


async def value(goal):
    return (await goal.status())["value"]


def amounts(values, **more):
    return [{"metric": "subscribers", "value": each} | more for each in values]


async def type_for(world, day, figure):
    """Gives the echo."""
    await world.click(await world.command("report"), "Type a reading")
    assert await world.submit({"value": str(figure), "at": day}) == {}
    return world.slack.modal(ANA)


async def test_each_action_has_its_own_figure_for_a_date(world):
    goal = await measured(world, kind="count")
    figures = {"ads": 10, "seo": 20, "mail": 5}
    sent = [each for action, figure in figures.items() for each in amounts([figure], at=TODAY, action=action)]
    assert await goal.post("/v1/readings", sent) == {"stored": 3, "repeated": 0, "warnings": []}
    assert await value(goal) == 35
    assert "(12) replaced 10" in (await goal.report(12, at=TODAY, action="ads"))["warnings"][0]
    assert (await goal.report(3, at=TODAY))["warnings"][0] == Mentions("adds to", "37")
    assert await value(goal) == 40


@pytest.mark.parametrize("values", [[10, 20, 5], [5, 5, 25]])
async def test_amounts_at_one_second_add_up_and_their_list_can_be_sent_again(world, values):
    goal = await measured(world, kind="count")
    sent = amounts(values, at=world.now - timedelta(hours=1))
    assert (await goal.post("/v1/readings", sent))["stored"] == 3
    assert (await goal.post("/v1/readings", sent))["repeated"] == 3
    assert await value(goal) == 35


async def test_a_later_request_corrects_a_moment_and_says_so(world):
    goal, at = await measured(world, kind="count"), world.now - timedelta(hours=1)
    await goal.report(10, at=at)
    assert "(12) replaced 10" in (await goal.report(12, at=at))["warnings"][0]
    await goal.report(10, at=at)
    await goal.report(1, at=at, id="another sale")
    assert await value(goal) == 11


async def test_a_list_that_corrects_itself_can_be_sent_again(world):
    goal = await measured(world, kind="count")
    sent = [*amounts([10, 20], at=TODAY), *amounts([5], at=world.now)]
    assert "(20) replaced 10" in (await goal.post("/v1/readings", sent))["warnings"][0]
    assert (await goal.post("/v1/readings", sent))["repeated"] == 3
    assert await value(goal) == 25


@pytest.mark.parametrize("kind", ["level", "count", "rate"])
async def test_yesterdays_slip_is_corrected_by_a_figure_for_its_date(world, kind):
    goal = await measured(world, kind=kind)
    await world.say("report substack 1300")
    await world.wait(days=1, step=DAY)
    assert "It replaced 1,300." in (await type_for(world, TODAY, 130)).shown
    assert (await value(goal), await counted(goal)) == (130, [130])


async def test_a_figure_that_was_undone_can_be_entered_again(world):
    goal = await measured(world)
    await world.click(await type_for(world, "2027-01-03", 130), "Undo")
    world.slack.close_modal(ANA)
    await type_for(world, "2027-01-03", 130)
    assert await value(goal) == 130


async def test_a_retry_of_a_retracted_reading_is_told_that_it_does_not_count(world):
    goal = await measured(world)
    await goal.report(130, id="a")
    await world.command("retract substack")
    assert "was retracted" in (await goal.report(130, id="a"))["warnings"][0]
    assert await counted(goal) == []


async def test_a_day_that_was_added_to_can_be_restated_as_it_was(world):
    goal = await measured(world, kind="count")
    await goal.report(10, at=TODAY)
    await goal.report(5)
    assert (await goal.report(10, at=TODAY))["warnings"][0] == Mentions("replaced 2 amounts", "to 15")
    assert await value(goal) == 10


async def test_an_amount_sent_again_is_not_added_to_the_figure_that_replaced_it(world):
    goal, at = await measured(world, kind="count"), world.now - timedelta(hours=1)
    await goal.report(5, at=at)
    await goal.report(10, at=TODAY)
    assert "has been replaced" in (await goal.report(5, at=at))["warnings"][0]
    assert await value(goal) == 10


@pytest.mark.parametrize("kind", ["level", "count", "rate"])
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
async def test_a_date_is_corrected_after_a_change_of_time_zone(world, kind, zone):
    goal = await measured(world, kind=kind)
    await goal.report(1300, at="2027-01-03")
    await measured(world, kind=kind, settings={"timezone": zone})
    await goal.report(130, at="2027-01-03")
    assert (await value(goal), await counted(goal)) == (130, [130])


async def test_a_date_that_was_sent_too_early_counts_when_it_is_sent_in_time(world):
    goal = await measured(world)
    await goal.report(130, at="2027-01-06")
    await world.wait(days=2, step=2 * DAY)
    await goal.report(130, at="2027-01-06")
    assert await value(goal) == 130


async def test_a_reading_that_was_replaced_can_be_undone_and_stays_undone(world):
    goal = await measured(world, kind="count")
    await goal.report(2)
    [echo] = await world.say("report substack 30")
    await goal.report(7, at=TODAY)
    assert "replaced by" in echo.shown
    await world.click(echo, "Undo")
    assert await value(goal) == 7
    await world.command("retract substack")
    assert await value(goal) == 2


async def test_actions_that_are_masked_alike_keep_their_own_figures(world):
    goal = await measured(world, kind="count")
    for value, action in ((10, "buy token=DOGE"), (20, "buy token=BTC"), (15, "buy token=DOGE")):
        await goal.report(value, at="2027-01-03", action=action)
    assert (await goal.status())["value"] == 35
    assert "DOGE" not in world.stored()
