"""`pulse demo`, as a newcomer meets it."""

import os
import signal

import pytest
from playwright.async_api import expect

from tests.facts import Mentions
from tests.operating.machine import PATIENCE

WAIT = {"timeout": PATIENCE * 1000}


async def test_a_mention_is_answered_and_a_changed_answer_lets_the_script_go_on(page, machine):
    demo = await machine.demo()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(demo.url)
    await expect(page.get_by_role("banner")).to_contain_text("A local stand-in, not Slack.", **WAIT)
    await expect(page.get_by_role("article", name="Substack Pulse").first).to_contain_text("6,490", **WAIT)
    await expect(page.get_by_role("log", name="Messages")).to_contain_text("Ana owns four", **WAIT)
    terminal = page.get_by_role("log", name="wait_for_approval.py")
    await expect(terminal).to_contain_text("Waiting for an answer", **WAIT)

    await page.get_by_role("link", name="#goals").click()
    await page.get_by_role("textbox", name="Message #goals").fill("@Pulse waitlist-pulse how are we doing?")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="1 reply").click(**WAIT)
    await expect(page.get_by_role("article", name="Waitlist Pulse")).to_contain_text("is on track", **WAIT)

    await page.get_by_role("navigation").get_by_role("link", name="Pulse").click()
    card = page.get_by_role("article", name="Outreach Pulse").first
    await card.get_by_role("button", name="Change").click()
    form = page.get_by_role("dialog")
    await form.get_by_role("radio", name="Send the 12 warmest leads only").check(**WAIT)
    await form.get_by_label("Why?").fill("The rest are cold.")
    await form.get_by_role("button", name="Answer").click()

    await expect(terminal).to_contain_text("The reason: The rest are cold.", **WAIT)
    await expect(terminal).to_contain_text("Done: contacted 12 leads", **WAIT)
    await expect(card).to_contain_text("Applied", **WAIT)
    assert [url for url in asked if not url.startswith(demo.url)] == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
async def test_it_ignores_real_settings_and_leaves_nothing_behind(machine, slack, how):
    (machine.folder / ".env").write_text("PULSE_PORT=not a port\n")
    demo = await machine.demo(PULSE_DATABASE_URL="postgresql://real", http_proxy=slack.origin)
    ended = await demo.stop(how)
    assert (ended.code, ended.err, slack.calls) == (0, "", [])
    assert [each.name for each in machine.folder.iterdir()] == [".env"]
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.process.pid, 0)


async def test_a_busy_port_is_named(machine, busy_port):
    refusal = (await machine.pulse("demo", "--port", busy_port)).refusal
    assert refusal == Mentions("cannot listen", str(busy_port), "--port")
