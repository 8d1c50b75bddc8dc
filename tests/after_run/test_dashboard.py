"""The published page: what it says, who can read it, and how it shows in a browser."""

import pytest

from tests.after_run.kit import dashboard, mode, nightly, run
from tests.agent.kit import RISING, TARGET
from tests.facts import Mentions
from tests.work.kit import reapply
from tests.world import DEV

# Every mark and label of the chart is within the card that holds it.
STRAYS = """() => [...document.querySelectorAll('svg *:not(svg)')].filter(mark => {
    if (!mark.getClientRects().length) return false
    const box = mark.getBoundingClientRect(), card = mark.closest('section').getBoundingClientRect()
    return box.left < card.left || box.right > card.right || box.top < card.top || box.bottom > card.bottom
}).map(mark => mark.outerHTML)"""
OVERPRINTED = """() => {
    const labels = [...document.querySelectorAll('svg text')].filter(label => label.getClientRects().length)
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
    return labels.flatMap((a, place) => labels.slice(place + 1)
        .filter(b => meet(a.getBoundingClientRect(), b.getBoundingClientRect()))
        .map(b => [a.textContent, b.textContent]))
}"""
# The table's cells, and the headings' words, that take more than one line.
BROKEN = """() => [...document.querySelectorAll('td, th')].filter(cell => {
    const words = document.createRange()
    words.selectNodeContents(cell)
    return words.getClientRects().length > (cell.matches('th') ? cell.textContent.split(' ').length : 1)
}).map(cell => cell.textContent)"""


async def test_the_page_has_the_status_metrics_alarms_focus_and_runs(world, page):
    letter = await nightly(world, "publish", metrics=TARGET | {"open_rate": {"unit": "%"}})
    await letter.history(RISING)
    await letter.report(41, "open_rate")
    await world.click((await world.say("focus"))[0], "Add a focus")
    await world.submit({"title": "Clear the drafts", "work": "Nag the editor", "check": "3 to 0"})
    for _ in range(2):
        await run(letter, "failed")
    await page.goto(dashboard(world).as_uri())
    shown = " ".join((await page.inner_text("main")).split())
    assert shown == Mentions("is on track", "6,490 subscribers", "+18", "7,500", "31 March", "+12")
    for fact in (
        "As of 4 January 2027, 10:02 (UTC)",
        "The nightly route failed 2 times in a row.",
        "Path to the target: 7,500",
        "Open rate: 41%",
        "Clear the drafts: not tracked yet",
        "nightly failed 4 January at 10:02",
    ):
        assert fact in shown
    assert "Nag the editor" not in shown


async def test_the_page_has_no_error_log_cost_or_person(world):
    letter = await nightly(world, "publish", metrics=TARGET | {"sales": {"fresh_for": "3d"}})
    for metric in ("subscribers", "sales"):
        await letter.report(metric=metric, unavailable="db7 refused")
    for _ in range(2):
        await run(letter, "failed", error="db7 is gone", log="db7 traceback", cost_usd=12.34)
    html = dashboard(world).read_text()
    assert all(each in html for each in ("subscribers could not", "not measure sales"))
    assert not any(each in html for each in ("db7", "12.34", "Ana", "UANA", letter.token))


async def test_markup_in_a_name_stays_text_and_the_page_asks_for_nothing(world, page):
    name = '"><img src=x><script>x()</script>'
    letter = await nightly(world, "publish", name=name, metrics={"subscribers": {"unit": name}})
    await letter.history(RISING)
    await run(letter)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(dashboard(world).as_uri())
    assert (await page.inner_text("h1")).startswith(name)
    assert await page.locator("img, script").count() == 0
    assert asked == [dashboard(world).as_uri()]


async def test_a_goal_made_private_loses_its_public_page_at_once(world):
    letter = await nightly(world, "publish")
    await run(letter)
    assert mode(dashboard(world)) == 0o644
    await reapply(world, letter, private=True)
    private = dashboard(world, "private-dashboards")
    assert list(dashboard(world).parent.iterdir()) == []
    assert (mode(private), mode(private.parent)) == (0o600, 0o700)


@pytest.mark.parametrize("folder", ["dashboards", "private-dashboards"])
async def test_an_archived_goal_has_no_page_until_it_is_back_and_has_run(world, folder):
    letter = await nightly(world, "publish", private=folder != "dashboards")
    await run(letter)
    assert dashboard(world, folder).exists()
    await world.command("archive substack", user=DEV)
    assert not dashboard(world, folder).exists()
    await world.command("unarchive substack", user=DEV)
    await run(letter)
    assert dashboard(world, folder).exists()


async def test_pages_go_wherever_the_dashboards_folder_links_to(world):
    (served := world.home / "www").mkdir()
    dashboard(world).parent.symlink_to(served)
    await run(await nightly(world, "publish"))
    assert [each.name for each in served.iterdir()] == ["substack.html"]


@pytest.mark.parametrize("metrics", [{}, TARGET])
async def test_with_nothing_measured_no_chart_is_drawn(world, metrics):
    await run(await nightly(world, "publish", metrics=metrics))
    html = dashboard(world).read_text()
    assert "<svg" not in html
    assert ("no reading of" if metrics else "only its runs") in html


async def test_every_shape_of_chart_fits_a_phone(world, page):
    shapes = [
        (TARGET["subscribers"], RISING),
        ({"kind": "count", "target": 40, "per": "month"}, [2, 0, 3, 1]),
        ({"kind": "count", "target": 5, "keep": True}, [-3, 0, 8, 1]),
        ({"kind": "rate", "target": 300, "keep": True, "direction": "down"}, [300]),
        ({"target": 2_500_000, "by": "2028-03-31"}, [1_234_567.25, 1_235_000, 1_236_000]),
        ({"target": 9, "by": "2028-03-31"}, [1, 2]),
        ({"kind": "count", "target": 1e15, "by": "2027-01-05", "from": "2025-12-01"}, [1.23456e12] * 3),
        ({}, [0]),
        ({}, [1e15, 1e15]),
        ({}, [0.00001, 0.00002]),
    ]
    for number, (metric, values) in enumerate(shapes):
        letter = await nightly(world, "publish", slug=f"shape{number}", metrics={"subscribers": metric})
        await letter.history(values)
        await letter.run()
        await page.goto(dashboard(world, slug=f"shape{number}").as_uri())
        assert await page.locator("td:first-child").count() == len(values)
        assert await page.locator("circle, rect").count() > 0
        await page.click("summary")
        for width in (320, 412, 540):
            await page.set_viewport_size({"width": width, "height": 640})
            assert [await page.evaluate(each) for each in (STRAYS, OVERPRINTED, BROKEN)] == [[], [], []]
            assert await page.evaluate("document.documentElement.scrollWidth") == width
