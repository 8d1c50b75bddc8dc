"""`pulse ask` as a real process: a script may go by its exit code."""

import re

import pytest

from tests.agent.kit import newsletter
from tests.builder.kit import rules


async def terminal(world, operator):
    letter = await newsletter(world)
    operator.env |= {"PULSE_URL": world.url, "PULSE_TOKEN": letter.token}
    world.news()


@pytest.mark.parametrize(("outcome", "code"), [("run", 0), ("question", 3), ("no", 4)])
async def test_it_prints_the_answer_and_exits_0_only_if_it_may_act(model, world, operator, outcome, code):
    await terminal(world, operator)
    rules(model, outcome, "So I think.")
    asked = await operator.pulse("ask", "Run it again?", "--would", "run")
    assert (asked.code, asked.out) == (code, "So I think.\n")


@pytest.mark.parametrize(("label", "code"), [("Go ahead", 0), ("Not now", 4)])
async def test_it_says_how_to_wait_for_the_owner(world, operator, label, code):
    await terminal(world, operator)
    words = ("ask", "Post it?", "--would", "outward")
    asked = await operator.pulse(*words)
    assert asked.code == 4
    await world.settle()
    [card] = world.news()

    waiting = await operator.start("pulse", *words, *re.search(r"--id \S+ --wait", asked.err)[0].split())
    await world.click(card, label)
    assert (await waiting.ended()).code == code


async def test_the_operators_token_for_the_owner_passes_on_direction(world, operator):
    await terminal(world, operator)
    words = ("ask", "Noted?", "--owner-said", "Shorter issues.")
    assert "for the owner" in (await operator.pulse(*words)).refusal
    token = (await operator.pulse("token", "substack", "--for-owner", "--json")).json["token"]
    assert (await operator.pulse(*words, PULSE_TOKEN=token)).code == 0
    assert "Shorter issues." in (await operator.pulse("context")).out
