"""A card about the soul or the target covers the goal as it was. If that has changed, Pulse asks again."""

import pytest

from tests.agent.duties.kit import does
from tests.builder.kit import coding_agent
from tests.decisions.kit import page
from tests.facts import Mentions
from tests.model.scripts import call
from tests.world import SOUL

PAYING = SOUL.replace("More readers.", "More paying readers.")
AIMED = {"target": 7_000, "by": "2027-03-31"}


async def accept_after_an_edit(world, **edit):
    """Gives the list that held the card, and what the owner is sent."""
    listed = await page(world, "decisions")
    await world.goal(**edit)
    return listed, await world.click(listed, "Accept")


async def propose_paying(world):
    letter = await world.goal()
    agent = await coding_agent(world, letter)
    await agent.post("/v1/soul", {"soul": PAYING, "why": "It pays the rent."})
    return letter


async def propose_7500(model, world):
    await world.goal(metrics={"subscribers": AIMED})
    await does(model, world, call("propose_goal", target=7_500, why="The pace allows it."))


async def soul_of(letter):
    return (await letter.get("/v1/context"))["soul"]


@pytest.mark.parametrize(
    ("edited", "struck_out", "result"),
    [
        (SOUL.replace("Grow", "Double"), "More readers.", PAYING.replace("Grow", "Double")),
        (SOUL + "No adverts.\n", "More readers.", PAYING + "No adverts.\n"),
        (SOUL.replace("More readers.", "Loyal readers."), "Loyal readers.", PAYING),
    ],
    ids=["another line", "a new line", "the same line"],
)
async def test_a_soul_is_asked_again_as_a_change_to_what_it_now_says(world, edited, struck_out, result):
    letter = await propose_paying(world)
    listed, [card] = await accept_after_an_edit(world, soul=edited)
    assert listed.shown == Mentions("goal changed", "asked again")
    assert await soul_of(letter) == edited
    assert f"says?\n− {struck_out}\n+ More paying readers.\nThe Builder recommends" in card.shown
    await world.click(card, "Accept")
    assert await soul_of(letter) == result


async def test_a_soul_that_the_owner_has_since_written_is_not_asked_again(world):
    await propose_paying(world)
    listed, sent = await accept_after_an_edit(world, soul=PAYING)
    assert "says that already" in listed.shown
    assert sent == []


async def test_a_target_is_asked_again_from_the_target_as_it_now_is(model, world):
    await propose_7500(model, world)
    edited = {"subscribers": AIMED | {"target": 7_200}}
    _, sent = await accept_after_an_edit(world, metrics=edited)
    [card] = [each for each in sent if "Accept" in each.buttons]
    assert card.shown == Mentions("From 7,200", "31 March", "to 7,500", "31 March")
    await world.click(card, "Accept")
    assert "target is updated" in card.shown


async def test_a_target_is_never_carried_over_to_another_metric(model, world):
    await propose_7500(model, world)
    listed, sent = await accept_after_an_edit(world, metrics={"revenue": {}, "subscribers": AIMED})
    assert listed.shown == Mentions("subscribers", "no longer", "primary metric")
    assert not any(each.buttons for each in sent)
