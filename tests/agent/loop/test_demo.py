"""`pulse demo`, with a key and without."""

import pytest
from playwright.async_api import expect

from tests.facts import Mentions
from tests.model.scripts import say
from tests.operating.machine import PATIENCE

WAIT = {"timeout": PATIENCE * 1000}


async def ask(page, demo):
    """Gives the reply in the thread."""
    await page.goto(demo.url)
    await page.get_by_role("link", name="#goals").click(**WAIT)
    await page.get_by_role("textbox", name="Message #goals").fill("@Pulse waitlist-pulse how are we doing?")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="1 reply").click(**WAIT)
    return page.get_by_role("article", name="Waitlist Pulse")


async def test_with_a_key_the_agent_answers(page, lone_model, machine):
    lone_model.on("talk", say("The waitlist grows nicely."))
    demo = await machine.demo()
    await expect(await ask(page, demo)).to_contain_text("The waitlist grows nicely.", **WAIT)
    assert (await demo.stop()).err == ""
    # Opening it must not run up a bill.
    assert len(lone_model.requests) < 10


async def test_without_a_key_it_says_what_one_would_add(page, machine):
    demo = await machine.demo()
    await expect(await ask(page, demo)).to_contain_text("With ANTHROPIC_API_KEY set, I could", **WAIT)
    assert "Set ANTHROPIC_API_KEY" in (await demo.stop()).out


@pytest.mark.usefixtures("lone_model")
async def test_the_models_settings_are_also_taken_from_the_env_file(machine):
    key = machine.env.pop("ANTHROPIC_API_KEY")
    (machine.folder / ".env").write_text(f"ANTHROPIC_API_KEY={key}\nPULSE_MODEL=claude-next\nPULSE_PORT=x\n")
    assert (await (await machine.demo()).stop()).out == Mentions("is on", "claude-next")
