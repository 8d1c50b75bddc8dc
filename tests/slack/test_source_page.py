"""From nothing to a year's chart and a forecast by pasting one address, in real Chromium."""

from playwright.async_api import expect

from tests.slack.site import sheet, site  # noqa: F401
from tests.world import ANA


async def test_one_address_gives_a_years_chart_and_a_forecast_in_five_actions(page, site, world):  # noqa: F811
    grown = [3200 + 9 * day + (day * day * 7) % 23 for day in range(365)]
    address = site.serve("open/stats.csv", sheet("Date,Subscribers", grown))
    await page.goto(f"{world.slack.page_url}#user={ANA}&channel=dm")
    form, welcome = page.get_by_role("dialog"), page.get_by_role("article").last

    await page.get_by_role("textbox", name="Message Pulse").press_sequentially("/pulse new\n")  # 1
    await form.get_by_label("Address of").fill(address)  # 2
    await page.keyboard.press("Enter")  # 3
    await expect(form.get_by_text("365 days, 4 January 2026 to 3 January 2027")).to_be_in_viewport()
    await form.get_by_label("Target", exact=True).fill("7,000")  # 4
    await form.get_by_role("button", name="Create").click()  # 5

    await expect(form).to_have_count(0)
    await world.settle()
    await expect(welcome).to_contain_text("Subscribers is on track")
    await expect(welcome).to_contain_text(f"{grown[-1]:,} subscribers")
    await expect(welcome).to_contain_text("7,000 by 4 April")
    await expect(welcome).to_contain_text("% chance")
    await expect(welcome).to_contain_text("January 2026")
    await expect(welcome.get_by_role("img").locator("polyline").first).to_be_visible()
