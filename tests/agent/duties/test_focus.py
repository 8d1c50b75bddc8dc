"""Focus areas, from proposal to each ending."""

import pytest

from tests.agent.duties.kit import calm, does, goal_page, mornings, overview, shown
from tests.facts import Mentions
from tests.model.scripts import call
from tests.world import ANA, BEN

BACKLOG = {"title": "Clear the backlog", "work": "Publish two a week.", "check": "Drafts waiting 3 → 0"}
PROPOSE = call("focus", note="Three drafts are going stale.", days=2, **BACKLOG)


async def proposed(model, world):
    await does(model, world, PROPOSE)
    return next(each for each in world.dms() if "Accept" in each.buttons)


async def add(world, user=ANA, **values):
    """Gives the form's errors."""
    await world.click(await world.command("focus substack", user=user), "Add a focus", user=user)
    return await world.submit(BACKLOG | values, user=user)


def track(state, note):
    return call("focus", id=1, state=state, note=note)


async def test_a_proposal_opens_only_once_the_owner_confirms_it(model, world):
    letter = await calm(world, autonomy={"change": "auto", "outward": "auto", "answer": "act"})
    card = await proposed(model, world)
    assert "Drafts waiting 3 → 0" in card.shown
    await world.click(card, "Accept", user=BEN)
    assert (await letter.get("/v1/context"))["focus"] == []

    await world.click(card, "Accept")
    line = "Clear the backlog, until 2027-01-06: not tracked yet. Work: Publish two a week. Check: Drafts"
    assert line in (await letter.get("/v1/context"))["focus"][0]
    assert line in await overview(model, world)
    assert "Clear the backlog" in (await goal_page(world)).shown


async def test_a_change_in_the_owners_words_goes_back_to_the_agent(model, world):
    await calm(world)
    await world.click(await proposed(model, world), "Change")
    await world.submit({"text": "Make it one a week"})
    assert "Make it one a week" in model.turns("news")[-1].opening
    assert "No focus area" in await shown(world, "focus")


async def test_the_same_focus_is_not_proposed_again_while_it_waits_or_is_open(model, world):
    await calm(world)
    card = await proposed(model, world)
    await mornings(world)
    assert "already waits" in (await does(model, world, PROPOSE))[0]
    await world.click(card, "Accept")
    assert "focus area already" in (await does(model, world, PROPOSE))[0]


async def test_moving_is_quiet_and_stuck_is_told_once_with_its_ask(model, world):
    await calm(world)
    await add(world)
    await does(model, world, track("moving", "Two left."))
    assert await mornings(world) == []
    stuck = track("stuck", "Please approve the last draft.")
    await does(model, world, stuck)
    [message] = await mornings(world)
    assert message.shown == Mentions("Clear the backlog", "is stuck", "Please approve the last draft.")
    assert "is moving" not in message.shown
    await does(model, world, stuck)
    assert await mornings(world) == []


@pytest.mark.parametrize(("state", "words"), [("done", "done"), ("dropped", "no longer relevant")])
async def test_the_agent_closes_a_focus_with_a_lesson(model, world, state, words):
    await calm(world)
    await add(world)
    await does(model, world, track(state, "Small batches work."))
    lesson = f"The focus “Clear the backlog” is {words}: Small batches work."
    assert lesson in await shown(world, "memory")
    assert lesson in (await mornings(world))[0].shown
    assert "No focus area" in await shown(world, "focus")


async def test_the_owner_closes_a_focus_and_its_last_ask_is_not_taken_for_the_lesson(model, world):
    await calm(world)
    await add(world)
    await does(model, world, track("stuck", "Please approve the last draft."))
    [page] = await world.say("focus substack")
    await world.choose(page, "Done")
    assert "No focus area" in page.shown
    assert await shown(world, "memory") == Mentions("Clear the backlog", "is done.\n")


@pytest.mark.parametrize(("button", "open_after"), [("Extend it to 5 February", 1), ("Drop it", 0)])
async def test_at_its_date_a_focus_closes_and_asks_what_next_even_with_no_model(world, button, open_after):
    letter = await calm(world)
    await add(world, ends_on="2027-01-05")
    assert await mornings(world) == []
    [message] = await mornings(world)
    assert message.shown == Mentions("reached its date", "\nNo progress")
    assert "out of time" in await shown(world, "memory")
    await world.click(message, button)
    assert len((await letter.get("/v1/context"))["focus"]) == open_after


async def test_a_focus_that_ran_out_is_changed_in_a_form_that_starts_from_it(world):
    letter = await calm(world)
    await add(world, ends_on="2027-01-05")
    [message] = await mornings(world, 2)
    await world.click(message, "Change it")
    assert "has passed" in (await world.submit({"ends_on": "2027-01-05"}))["ends_on"]
    assert "Change it" in message.buttons

    assert await world.submit({"work": "Publish one a week.", "ends_on": "2027-01-20"}) == {}
    [area] = (await letter.get("/v1/context"))["focus"]
    assert area == Mentions("Clear the backlog", "2027-01-20", "not tracked", "Publish one a week.")
    assert "now a focus" in message.shown
    assert message.buttons == []


@pytest.mark.parametrize(("day", "error"), [("2027-01-03", "has passed"), ("2027-04-05", "by 4 April")])
async def test_a_focus_ends_within_90_days(world, day, error):
    await calm(world)
    assert error in (await add(world, ends_on=day))["ends_on"]


async def test_at_most_three_are_open(model, world):
    await calm(world)
    for title in ("One", "Two", "Three"):
        assert await add(world, title=title) == {}
    assert "Add a focus" not in (await world.command("focus substack")).buttons
    assert "3 focus areas" in (await does(model, world, PROPOSE))[0]
