"""From the mail to the confirmation page, in Chromium."""

import pytest
from playwright.async_api import expect

from tests.mail.kit import mailed_question


@pytest.fixture(autouse=True)
async def _links_lead_to_loopback(world):
    await world.restart(pulse_public_url=world.url)


async def follow(page, mail, label):
    await page.set_content(mail.html)
    await page.get_by_role("link", name=label).click()


async def confirm(page):
    await page.get_by_role("button", name="Confirm answer").click()


async def test_accept_shows_what_it_will_do_and_answers_only_when_confirmed(page, world, office):
    goal, asked, mail = await mailed_question(world, office, recommend="Hold", blocks="Monday's issue")
    [card] = world.news()
    await follow(page, mail, "Accept")
    main = page.get_by_role("main")
    for words in ("Publish the draft?", "Blocks Monday's issue", "may act on it at once", "answering as Ana"):
        await expect(main).to_contain_text(words)
    await expect(page.get_by_role("radio")).to_have_count(1)
    assert (await goal.decision(asked))["state"] == "open"

    await confirm(page)
    await expect(main).to_contain_text("Substack has your answer")
    await world.settle()
    assert "→ Hold" in card.shown and "by email" in card.shown

    await page.reload()
    await expect(main).to_contain_text("You already answered “Hold”")


async def test_another_answer_in_ones_own_words_loses_nothing_to_a_slip(page, world, office):
    goal, asked, mail = await mailed_question(world, office, recommend="Publish")
    words = "Später, </textarea> & not to Acme"
    await follow(page, mail, "Accept")
    await page.get_by_role("link", name="Give another answer").click()
    await page.get_by_role("radio", name="Publish").check()
    await page.get_by_role("textbox", name="Your own words").fill(words)
    await confirm(page)
    await expect(page.get_by_role("alert")).to_contain_text("either an option or your own words")

    await page.get_by_role("radio", name="In my own words").check()
    await confirm(page)
    await expect(page.get_by_role("heading")).to_have_text("Substack has your answer")
    answer = (await goal.decision(asked))["answer"]
    assert (answer["option"], answer["text"]) == (None, words)


async def test_markup_stays_text_and_long_words_fit_a_phone(page, world, office):
    question = f"<img src=x onerror=boom()><script>boom()</script> {'w' * 150}"
    _, _, mail = await mailed_question(world, office, question)
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.set_content(mail.html)
    for link in (None, mail.links["Something else"]):
        if link:
            headers = (await page.goto(link)).headers
            assert (headers["referrer-policy"], headers["cache-control"]) == ("no-referrer", "no-store")
        await expect(page.locator("body")).to_contain_text(question)
        assert await page.locator("img, script").count() == 0
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360
