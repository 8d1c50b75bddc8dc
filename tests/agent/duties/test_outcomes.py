"""The evaluator, and experiments."""

from datetime import timedelta

import pytest

from tests.agent.duties.kit import calm, conclude, does, shown
from tests.agent.kit import PLAN
from tests.facts import Mentions
from tests.model.scripts import call

STEPS = {"steps": PLAN["steps"]}
HUNCH = "My secret hunch."
DRAFT = call("run", name="draft", why=HUNCH)
BET = call("remember", section="bets", text="Shorter titles win readers.", days=3)


async def days_pass(world, letter, days, value=6600):
    """With one reading, on the day before they end. Gives all that the owner was sent."""
    await world.wait(days=days - 1, step=timedelta(days=1))
    await letter.report(value)
    await world.wait(days=1, minutes=1, step=timedelta(days=1))
    return " ".join(each.shown for each in world.news())


async def test_a_week_on_an_action_is_judged_from_the_numbers_alone(model, world):
    letter = await calm(world, **STEPS)
    await does(model, world, DRAFT)
    model.on("evaluation", call("read", what="log"), conclude("hurt", "It fell from 6,490 to 6,000."))
    await days_pass(world, letter, 7, 6000)
    given, after_reading = model.asked("evaluation")
    for fact in ("Started a run of draft", "01-03 6472", "After: 01-10 6000"):
        assert fact in given.opening
    assert HUNCH not in after_reading.everything
    assert await shown(world, "log") == Mentions("It hurt", "6,490 to 6,000")
    assert "a result" in await shown(world, "memory")
    assert "It hurt" in await days_pass(world, letter, 1)


@pytest.mark.parametrize("asker", ["workflow", "pulse"])
async def test_a_reason_inside_a_question_is_kept_from_the_evaluator(model, world, asker):
    letter = await calm(world)
    question = {"question": "Go weekly?", "options": ["Yes", "No"], "why": HUNCH}
    await (does(model, world, call("ask_owner", **question)) if asker == "pulse" else letter.ask(**question))
    await world.click(await world.command("decisions substack"), "Yes")
    await days_pass(world, letter, 7)
    [given] = model.asked("evaluation")
    assert given.opening == Mentions("Go weekly?", 'answered "Yes"')
    assert HUNCH not in given.everything


async def test_what_was_turned_down_or_not_carried_out_is_not_judged(model, world):
    letter = await calm(world, **STEPS)
    asked = await letter.ask(blocks="the issue")
    await world.click(world.news()[0], "Publish")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"ok": False})
    await does(model, world, call("run", name="publish", why=HUNCH))
    await world.click(await world.command("decisions substack"), "Change")
    await world.submit({"option": "Not now"})
    await days_pass(world, letter, 7)
    assert model.asked("evaluation") == []
    assert await shown(world, "log") == Mentions("Cannot tell", "not carried out")


async def test_an_experiment_is_an_open_bet_until_its_result_is_told(model, world):
    letter = await calm(world)
    await does(model, world, BET, BET)
    assert (await shown(world, "memory")).count("Shorter titles win readers.") == 1
    model.on("evaluation", conclude("helped", "The pace tripled."))
    await days_pass(world, letter, 3)
    [given] = model.asked("evaluation")
    assert "Shorter titles win readers." in given.opening
    assert "Open bets" not in await shown(world, "memory")
    told = await days_pass(world, letter, 1)
    assert told == Mentions("Shorter titles win readers", "is over", "It helped", "The pace tripled.")


async def test_an_experiment_with_no_later_reading_ends_in_cannot_tell(model, world):
    letter = await calm(world)
    await does(model, world, BET)
    told = await days_pass(world, letter, 5)
    assert told == Mentions("is over", "Cannot tell", "no readings")
    assert model.asked("evaluation") == []


async def test_a_pause_puts_the_evaluation_off(model, world):
    letter = await calm(world)
    await does(model, world, BET)
    await world.command("pause substack")
    await days_pass(world, letter, 4)
    assert model.asked("evaluation") == []
    await world.command("resume substack")
    await days_pass(world, letter, 1)
    assert len(model.asked("evaluation")) == 1
