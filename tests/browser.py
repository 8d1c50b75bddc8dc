"""A page in the system's Chromium. A conftest.py offers it by importing `page`."""

import shutil

import pytest
from playwright.async_api import async_playwright

NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
# Left to itself, Chromium calls home.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture
async def page():
    """Fails the test if a script on the page throws."""
    if not (chromium := next(filter(None, map(shutil.which, NAMES)), None)):
        pytest.skip("needs Chromium on PATH to drive the sandbox's page (apt install chromium)")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        tab = await browser.new_page(viewport={"width": 1280, "height": 800})
        thrown = []
        tab.on("pageerror", lambda error: thrown.append(error.stack))
        yield tab
        await browser.close()
    assert thrown == []
