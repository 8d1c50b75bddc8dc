"""Attaching and saving files in the demo's page, in real Chromium."""

from playwright.async_api import expect

from tests.history.kit import counted
from tests.world import ANA

STATS = b"Date,Free,Paid\n2027-01-02,900,40\n2027-01-03,950,45\n"


async def open_dm(page, world):
    await page.goto(f"{world.slack.page_url}#user={ANA}&channel=dm")


async def test_a_file_attached_in_the_page_is_asked_about_and_imported(page, world):
    letter = await world.goal()
    await open_dm(page, world)
    await page.get_by_label("Attach a file").set_input_files(
        {"name": "stats.csv", "mimeType": "text/csv", "buffer": STATS}
    )
    await page.get_by_role("button", name="Send", exact=True).click()
    await page.get_by_role("button", name="Paid (such as 45)").click()
    await page.get_by_role("button", name="Import", exact=True).click()
    await expect(page.get_by_text("Imported stats.csv into Substack")).to_be_visible()
    assert await counted(letter) == [40, 45]


async def test_a_file_that_pulse_sent_can_be_saved_from_the_page(page, world):
    await world.goal()
    await world.click(await world.command("log substack"), "Export as CSV")
    await open_dm(page, world)
    async with page.expect_download() as saving:
        await page.get_by_role("link", name="substack-decisions").click()
    assert b"The goal was set" in (await (await saving.value).path()).read_bytes()
