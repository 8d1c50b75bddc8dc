"""Makes the manual's pictures, by running the guides' own examples against Pulse and the Slack sandbox.

It needs Chromium on PATH, and the fonts Lato and Noto Color Emoji. From the checkout:

    .venv/bin/python -m docs.pictures.make
"""

import asyncio
import logging
import os
import random
import re
import shutil
import sys
from asyncio.subprocess import PIPE
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from freezegun import api, freeze_time
from PIL import Image
from playwright.async_api import Page, async_playwright

from sandbox.slack import Slack
from tests.browser import FLAGS, NAMES
from tests.conftest import NEVER_FROZEN
from tests.world import ANA, BEN, World, furnish

HERE = Path(__file__).parent
TODAY = datetime.now(UTC).date()
# The commands run on the real clock, so the guides' date moves with it.
STAND_INS = {"U012ABCDEF": ANA, "U034GHIJKL": BEN, "2027-03-31": str(TODAY + timedelta(days=88))}


def examples(guide: str, language: str) -> list[str]:
    text = (HERE.parent / "guides" / f"{guide}.md").read_text()
    for written, used in STAND_INS.items():
        text = text.replace(written, used)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


class Studio:
    """A reader's terminal and browser, around one Pulse."""

    def __init__(self, world: World, page: Page) -> None:
        self.world, self.page = world, page

    def save(self, name: str, text: str) -> None:
        path = self.world.home / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    async def shell(self, script: str, *, exits: int = 0) -> None:
        # Nothing of the caller's own Pulse may be used.
        env = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "HOME": str(self.world.home),
            "PULSE_HOME": str(self.world.settings.pulse_home),
            "PULSE_PORT": str(self.world.settings.pulse_port),
        }
        shell = await asyncio.create_subprocess_exec("sh", "-ec", script, cwd=self.world.home, env=env)
        if await shell.wait() != exits:
            raise SystemExit(f"This example exited with {shell.returncode}:\n{script}")
        # The commands date their reports by the real clock, so Pulse's frozen one catches up.
        await self.world.wait_until(api.real_datetime.now(UTC))
        await self.world.settle()

    async def shoot(self, name: str, selector: str = "article >> nth=-1", *, tab: str = "dm") -> None:
        await self.page.goto("about:blank")
        await self.page.goto(f"{self.world.slack.page_url.partition('#')[0]}#user={ANA}&channel={tab}")
        await self.page.locator(selector).screenshot(path=HERE / f"{name}.png")

    def clear(self) -> None:
        """Empties the DM, so that the next message has its own name and picture."""
        for message in self.world.dms():
            self.world.slack.remove(message)


async def track_a_number(studio: Studio) -> None:
    studio.save("letter/workflow.yml", examples("track-a-number", "yaml")[0])
    dice, value, rows = random.Random(3), 6490, []
    for ago in range(1, 40):
        value -= round(dice.gauss(12, 7))
        rows.append(f"{TODAY - timedelta(days=ago)},{value}")
    studio.save("stats.csv", "\n".join(["date,subscribers", *rows]))
    await studio.shell("".join(examples("track-a-number", "sh")))
    await studio.world.say("status letter")
    await studio.shoot("status")
    studio.clear()
    await studio.shell('eval "$(pulse token letter)"; pulse report subscribers=64900')
    await studio.shoot("doubt")
    await studio.world.say("retract letter")


async def ask_for_approval(studio: Studio) -> None:
    world = studio.world
    studio.save("publish.sh", "#!/bin/sh\necho Published.\n")
    script = 'eval "$(pulse token letter)"\n' + examples("ask-for-approval", "sh")[0]
    asking = asyncio.create_task(studio.shell(script))
    while not world.dms():
        await asyncio.sleep(0.2)
        await world.settle()
    await studio.shoot("card")
    await world.click(world.dms()[0], "Accept")
    await asking
    await studio.shoot("card-answered")


async def run_it_as_a_team(studio: Studio) -> None:
    world = studio.world
    studio.save(
        "issue.md", "# Herons\n\nThis week: why they stand so still, and **three places** to see them.\n"
    )
    Image.radial_gradient("L").resize((360, 90)).save(world.home / "cover.png")
    workflow = (world.home / "letter/workflow.yml").read_text()
    studio.save(
        "letter/workflow.yml", workflow + f"collaborators: [{BEN}]\n" * ("collaborators" not in workflow)
    )
    script = 'pulse apply letter; eval "$(pulse token letter)"\n' + examples("run-it-as-a-team", "sh")[0]
    asking = asyncio.create_task(studio.shell(script))
    while not any("Send" in each.buttons for each in world.dms(BEN)):
        await asyncio.sleep(0.2)
        await world.settle()
    await world.click(world.dms(BEN)[-1], "Send", user=BEN)
    await studio.shoot("draft")
    await world.click(world.dms()[-1], "Send")
    await asking


async def run_and_fix(studio: Studio) -> None:
    world = studio.world
    studio.save("letter/workflow.yml", "".join(examples("run-and-fix", "yaml")))
    studio.save("letter/measure.sh", "#!/bin/sh\necho METRIC: subscribers=6502\n")
    studio.save("letter/publish.sh", "#!/bin/sh\necho Published.\n")
    await studio.shell(examples("run-and-fix", "sh")[0])
    await world.command("autonomy letter")
    await studio.shoot("autonomy", "dialog form")
    world.slack.close_modal(ANA)
    await world.say("run letter growth", user=BEN)
    await studio.shoot("run-card")


async def watch_a_cron_job(studio: Studio) -> None:
    world = studio.world
    studio.save("backup/workflow.yml", examples("watch-a-cron-job", "yaml")[0])
    studio.save("backup.sh", "#!/bin/sh\necho 'pg_dump: No space left on device' >&2\nexit 1\n")
    # The last example reads the machine's own crontab.
    set_up, run, _ = examples("watch-a-cron-job", "sh")
    await studio.shell(f"({set_up}) | grep ^export > .env")
    studio.clear()
    await studio.shell(run, exits=1)
    await studio.shoot("failed-run")
    await world.open_home()
    await studio.shoot("home", ".scroller > * >> nth=0", tab="home")
    studio.save("backup.sh", "#!/bin/sh\n")
    await studio.shell(run)
    await world.say("pause letter")
    await world.wait(minutes=10)
    due = world.now.replace(hour=3, minute=0, second=0, microsecond=0)
    await world.wait_until(due + timedelta(days=due < world.now))
    studio.clear()
    await world.wait(minutes=61)
    await studio.shoot("missed-run")


async def demo(page: Page) -> None:
    with TemporaryDirectory() as home:
        pulse = await asyncio.create_subprocess_exec(
            Path(sys.executable).parent / "pulse", "demo", cwd=home, env={"HOME": home}, stdout=PIPE
        )
        try:
            assert pulse.stdout
            async for line in pulse.stdout:
                if address := re.search(r"http://\S+", line.decode()):
                    await page.goto(address[0])
                    break
            await page.get_by_role("button", name="Accept").wait_for()
            await page.get_by_role("textbox").fill("status waitlist")
            await page.keyboard.press("Enter")
            await page.get_by_role("img", name="Signups").wait_for()
            await page.screenshot(path=HERE / "demo.png")
            await page.get_by_role("article", name="Trials Pulse").screenshot(path=HERE / "drop.png")
            await page.get_by_role("textbox").fill("chart trials")
            await page.keyboard.press("Enter")
            await page.get_by_role("img", name="Trials").wait_for()
            await page.locator("article >> nth=-1").screenshot(path=HERE / "chart.png")
        finally:
            pulse.terminate()
            await pulse.wait()


async def main() -> None:
    slack = Slack()
    furnish(slack)
    async with async_playwright() as playwright:
        chromium = next(filter(None, map(shutil.which, NAMES)))
        browser = await playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = await browser.new_page(viewport={"width": 1020, "height": 1200}, timezone_id="UTC")
        await demo(page)
        with TemporaryDirectory() as home, freeze_time(real_asyncio=True, ignore=NEVER_FROZEN) as frozen:
            await slack.start()
            world = World(slack, Path(home), frozen)
            try:
                await world.start()
                studio = Studio(world, page)
                for guide in (
                    track_a_number,
                    ask_for_approval,
                    run_it_as_a_team,
                    run_and_fix,
                    watch_a_cron_job,
                ):
                    studio.clear()
                    await guide(studio)
            finally:
                await world.stop()
                await slack.stop()


if __name__ == "__main__":
    # Pulse warns of each message that `clear` has taken away.
    logging.disable(logging.WARNING)
    asyncio.run(main())
