"""Recommendations, Pulse's own answers and questions, and withdrawal."""

import asyncio

import pytest

from tests.agent.duties.kit import RUN, advise, calm, does, mornings, shown
from tests.agent.kit import PLAN
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.world import ANA

ACT = {"autonomy": {"answer": "act"}}


async def test_a_card_comes_with_the_reason_the_evidence_and_the_confidence(model, world):
    letter = await calm(world)
    model.on("news", advise(option="Hold", why="It is thin.", evidence="300 words.", confidence="high"))
    asked = await letter.ask(blocks="the issue", recommend="Publish", why="It is Monday.")
    [card] = world.news()
    assert card.shown == Mentions(
        "I recommend: Hold", "high confidence", "\nIt is thin.", "\nEvidence: 300 words"
    )
    assert card.shown == Mentions("itself recommends “Publish”", "It is Monday.")
    assert (await letter.decision(asked))["answer"] is None

    await world.click(card, "Change")
    assert "Evidence: 300 words." in world.slack.modal(ANA).shown
    await world.click(card, "Accept")
    assert (await letter.decision(asked))["answer"]["option"] == "Hold"


async def test_an_unknown_preference_leaves_the_options_as_the_buttons(model, world):
    letter = await calm(world)
    model.on("news", advise(why="Memory says nothing of tone."))
    await letter.ask("Which tone?", ["Warm", "Dry"], kind="preference", blocks="the issue")
    [card] = world.news()
    assert card.shown == Mentions("don’t know", "\nMemory says nothing of tone.")
    assert card.buttons == ["Warm", "Dry", "Something else"]


async def test_a_blocking_card_waits_at_most_30_seconds_and_gains_late_advice(model, world):
    letter, thought = await calm(world), asyncio.Event()

    async def slowly(request):
        await thought.wait()
        return advise(option="Hold", why="It is thin.")(request)

    model.on("news", slowly)
    world.patient = False
    await letter.ask(blocks="the issue")
    assert world.news() == []
    await world.wait(seconds=30)
    [card] = world.news()
    assert "Publish" in card.buttons

    thought.set()
    world.patient = True
    await world.settle()
    assert card.buttons == ["Accept", "Change"]
    assert world.news() == []


async def test_accept_takes_what_the_card_showed_though_the_advice_has_changed(model, world):
    letter = await calm(world)
    model.on("news", advise(option="Hold", why="It is thin."))
    asked = await letter.ask(blocks="the issue")
    [card] = world.news()
    world.slack.rate_limit("chat.update", retry_after=600)
    await does(model, world, call("advise", decision=1, option="Publish", why="It has grown."))
    assert "I recommend: Hold" in card.shown
    await world.click(card, "Accept")
    assert (await letter.decision(asked))["answer"]["option"] == "Hold"


async def test_advice_for_an_option_that_is_not_there_is_sent_back(model, world):
    letter = await calm(world)
    model.on("news", advise(option="Delete", why="Why not."))
    await letter.ask(blocks="the issue")
    assert "“Publish” or “Hold”" in model.asked("news")[1].result
    assert "Delete" not in world.news()[0].shown


async def test_at_act_pulse_answers_and_the_owner_reads_why_the_next_morning(model, world):
    letter = await calm(world, **ACT)
    model.on("news", advise(option="Retry", why="It was a timeout.", answer=True))
    asked = await letter.ask("Fetch again?", RUN, blocks="the fetch")
    answer = (await letter.decision(asked))["answer"]
    assert (answer["option"], answer["by"]) == ("Retry", "pulse")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {})
    assert world.news() == []
    [message] = await mornings(world)
    assert message.shown == Mentions("I answered", "Fetch again?", "→ Retry", "It was a timeout.")
    assert await shown(world, "log") == Mentions("Pulse · Reason", "It was a timeout.")


@pytest.mark.parametrize(
    ("settings", "question"),
    [
        ({}, {"options": RUN}),
        (ACT, {"options": RUN, "kind": "preference"}),
        (ACT, {"options": [RUN[0], "Post it"]}),
        ({"autonomy": {"answer": "act", "run": "ask"}}, {"options": RUN}),
        (ACT, {"options": [RUN[0], {"label": "Buy", "effect": "spend"}]}),
        (ACT | {"budget": {"monthly_usd": 1}}, {"options": RUN}),
    ],
    ids=["recommend", "preference", "no effect declared", "run asks", "spending", "past the budget"],
)
async def test_beyond_its_limits_an_answer_is_only_advice(model, world, settings, question):
    letter = await calm(world, **settings)
    await letter.run(cost_usd=2)
    model.on("news", advise(option="Retry", why="It was a timeout.", answer=True))
    asked = await letter.ask(blocks="the fetch", **question)
    assert (await letter.decision(asked))["state"] == "open"
    assert "cannot answer" in model.asked("news")[1].result
    assert "I recommend: Retry" in world.news()[-1].shown


async def test_pulse_never_answers_its_own_question(model, world):
    await calm(world, autonomy={"answer": "act", "outward": "auto"})
    ask = call("ask_owner", question="Go weekly?", options=["Yes", "No"])
    _, told = await does(model, world, ask, call("advise", decision=1, option="Yes", why="So.", answer=True))
    assert "only a person" in told
    assert "1 to decide" in await shown(world, "decisions")


async def test_pulse_is_told_the_standing_answer_instead_of_asking_twice(model, world):
    await calm(world)
    ask = call("ask_owner", question="Which tone?", options=["Warm", "Dry"], preference=True)
    _, again = await does(model, world, ask, ask)
    assert "already open" in again
    card = await world.command("decisions substack")
    assert "don’t know" in card.shown
    await world.click(card, "Dry")
    [told] = await does(model, world, ask)
    assert "Dry" in told
    assert "Nothing to decide" in await shown(world, "decisions")


async def test_a_withdrawn_question_approves_nothing_and_stays_in_the_log(model, world):
    letter = await calm(world)
    asked = await letter.ask(blocks="the issue")
    [card] = world.news()
    await does(model, world, call("withdraw", decision=1, reason="It is out.", evidence="Run 4 sent it."))
    decision = await letter.decision(asked)
    assert (decision["state"], decision["answer"], card.buttons) == ("withdrawn", None, [])
    assert await shown(world, "log") == Mentions("Pulse · Reason", "It is out.", "evidence", "Run 4 sent it.")
    [message] = await mornings(world)
    assert message.shown == Mentions("I withdrew", "Publish the draft?", "It is out.")


async def test_an_answered_question_and_a_hold_cannot_be_withdrawn(model, world):
    letter = await calm(world, **PLAN)
    await letter.ask(blocks="the issue")
    await world.click(world.news()[0], "Hold")
    withdrawals = [call("withdraw", decision=each, reason="No need.", evidence="None.") for each in (1, 2)]
    _, answered, held = await does(model, world, call("hold", why="Costs doubled."), *withdrawals)
    assert answered == Mentions("is answered", "nothing was changed")
    assert "stays until" in held
    assert (await letter.status())["held"]


async def test_the_owners_overrule_and_its_reason_reach_the_agent_and_memory(model, world):
    letter = await calm(world)
    model.on("news", advise(option="Publish", why="It is ready."), say("-"))
    await letter.ask(blocks="the issue")
    await world.click(world.news()[0], "Change")
    await world.submit({"option": "Hold", "reason": "Never on a holiday"})
    assert "Never on a holiday" in model.turns("news")[-1].opening
    assert await shown(world, "memory") == Mentions("not the recommended", "Publish", "Never on a holiday")
