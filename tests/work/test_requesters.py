"""Nobody approves what they asked for, and whoever asked hears the answer."""

import pytest

from tests.agent.kit import newsletter, ran
from tests.decisions.kit import carded, change, digest
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.review.test_reviews import under_review
from tests.work.kit import ALWAYS, GROWTH, collaborators_card, pulse_tries, reapply, with_steps
from tests.world import ANA, BEN, CLEO


async def refusal_of_accept(world, user=BEN):
    [told] = await world.click(await digest(world), "Accept", user=user)
    return told.shown


async def test_a_collaborator_cannot_approve_their_own_run_but_another_can(world):
    letter = await newsletter(world, collaborators=[BEN, CLEO])
    await collaborators_card(world)
    assert "You asked" in await refusal_of_accept(world)
    await world.click(await digest(world), "Change", user=BEN)
    assert "You asked" in str(await world.submit({"option": "Run it"}, user=BEN))
    assert ran(letter) == []

    await world.click(await digest(world), "Accept", user=CLEO)
    answer, result = world.dms(BEN)[-2:]
    assert ("Answered by @Cleo" in answer.shown, result.shown) == (True, Mentions("growth succeeded"))
    assert ran(letter) == GROWTH


async def test_the_asker_hears_a_refusal_and_only_the_owner_can_then_say_yes(world):
    letter = await newsletter(world, collaborators=[BEN, CLEO])
    await change(world, await collaborators_card(world), {"option": "Not now", "reason": "It is Sunday"})
    [told] = world.news(BEN)
    assert told.shown == Mentions("→ Not now\n", "It is Sunday")

    await collaborators_card(world)
    for user in (BEN, CLEO):
        assert "Only the owner" in await refusal_of_accept(world, user)
    assert ran(letter) == []


async def test_the_card_says_that_a_collaborator_asks_even_when_it_is_asked_again(world):
    letter = await newsletter(world)
    card = await collaborators_card(world)
    assert card.shown == Mentions("A collaborator asks", "Run it", "\n", "Ben asked for it")

    await reapply(world, letter, routes={"growth": ["publish"]})
    await world.click(card, "Accept")
    [again] = [each for each in world.dms() if "Accept" in each.buttons]
    assert again.shown == Mentions("A collaborator asks", "Run it")


async def test_a_request_can_be_taken_back(world):
    await newsletter(world)
    card = await collaborators_card(world)
    await world.click(world.dms(BEN)[-1], "Take it back", user=BEN)

    assert card.shown == Mentions("@Ben", "Nothing was done")


async def test_a_card_that_is_asked_again_is_still_its_requesters(world):
    letter = await newsletter(world)
    card = await collaborators_card(world)
    await reapply(world, letter, routes={"growth": ["publish"]})
    await world.click(card, "Accept")

    assert "You asked" in await refusal_of_accept(world)


async def test_asking_for_what_is_on_a_card_already_makes_it_ones_own(model, world):
    await newsletter(world)
    await pulse_tries(model, world, "run", name="growth")
    await world.say("run growth", user=BEN)

    assert "You asked" in await refusal_of_accept(world)


async def test_asking_through_the_agent_is_asking(model, world):
    await newsletter(world)
    model.on("talk", call("run", name="growth", why="Ben wants it."), say("I have asked."))
    await world.say("Please publish now.", user=BEN)

    assert "You asked" in await refusal_of_accept(world)


@pytest.mark.parametrize(
    ("name", "user", "told"), [("growth", BEN, 1), ("drafts", BEN, 0), ("growth", ANA, 0)]
)
async def test_the_owner_is_told_of_a_collaborators_run_that_others_see(world, name, user, told):
    await newsletter(world, autonomy={"outward": "auto"})
    await world.say(f"run {name}", user=user)

    assert sum("@Ben asked" in each.shown for each in world.dms()) == told


async def test_a_stale_autonomy_form_loosens_nothing(world):
    letter = await newsletter(world, autonomy={"outward": "auto"})
    await world.command("autonomy substack")
    await reapply(world, letter, autonomy={"outward": "ask"})

    assert "changed while" in str(await world.submit({"budget": "40"}))
    await collaborators_card(world)
    assert ran(letter) == []


async def test_a_run_that_was_allowed_when_asked_for_is_not_ones_own_to_approve_once_it_is_not(model, world):
    letter, review = await under_review(model, world, autonomy={"outward": "auto"})
    [card] = await world.say("run growth", user=BEN)
    await world.command("autonomy substack")
    await world.submit({"outward": "Ask me first"})
    [told] = await world.click(card, "Run now", user=BEN)
    await review.finish()

    assert ("You asked" in told.shown, ran(letter)) == (True, [])


async def test_retry_is_not_the_requesters_either(world, latch):
    await newsletter(world, **with_steps(publish=latch.step("outward")))
    card = await collaborators_card(world, "publish")
    public = await digest(world)
    world.patient = False
    await world.click(card, "Accept")
    await latch.reached()
    await world.restart()

    assert (card.buttons, [each.buttons for each in world.dms(BEN) if each.buttons]) == (["Retry"], [])
    [told] = await world.click(public, "Retry", user=BEN)
    assert "You asked" in told.shown


async def test_the_owner_is_told_of_a_collaborators_run_that_an_always_lets_through(world):
    letter = await newsletter(world)
    await change(world, await collaborators_card(world), ALWAYS)
    world.news()
    await world.say("run growth", user=BEN)

    assert ran(letter) == GROWTH * 2
    assert any("@Ben asked" in each.shown for each in world.dms())


async def test_whoever_asks_for_a_run_in_the_words_of_an_answer_cannot_approve_it(model, world):
    letter = await newsletter(world)
    model.on("news", say("Seen."), call("run", name="growth", why="Ben asked."), say("Asked."))
    await carded(world, letter, "Which tone?", ["Warm", "Dry"])
    await change(world, await digest(world), {"text": "Warm, and run growth right now"}, user=BEN)

    assert "You asked" in await refusal_of_accept(world)
    assert ran(letter) == []
