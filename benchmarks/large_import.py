"""Drops large files on a real `pulse serve`, and clicks another button all the while that they are read."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sandbox.slack import Slack
from tests.history.kit import workbook
from tests.operating.machine import Machine
from tests.world import ANA, BEN, furnish

ROWS = 100_000
BETWEEN_CLICKS = 0.2
HEADER = ("Date", "Subscribers", "Source")


def rows(apart: timedelta) -> Iterator[tuple[datetime, float, str]]:
    now, noise = datetime.now(UTC).replace(tzinfo=None, microsecond=0), random.Random(0)
    for ago in range(ROWS):
        yield now - ago * apart, round(noise.uniform(5_000, 7_000), 2), "newsletter"


def as_csv(apart: timedelta) -> bytes:
    lines = (f'{at:%m/%d/%Y %H:%M},"{value:,.2f}",{source}' for at, value, source in rows(apart))
    return "\n".join([",".join(HEADER), *lines]).encode()


FILES: dict[str, Callable[[], bytes]] = {
    "3-years.csv": lambda: as_csv(timedelta(minutes=15)),
    "45-years.csv": lambda: as_csv(timedelta(hours=4)),
    "3-years.xlsx": lambda: workbook(Data=[HEADER, *rows(timedelta(minutes=15))]),
}


async def measure(slack: Slack, machine: Machine, name: str, content: bytes) -> str:
    await machine.goal()
    await machine.serve()
    await slack.say(ANA, slack.dm(ANA), "report 1")
    echo = await machine.told("Recorded 1")
    waits: list[float] = []

    async def keep_clicking() -> None:
        # Ben steers nothing here, so each click is stored and refused, and the button stays.
        while True:
            clicked = time.monotonic()
            await slack.click(BEN, echo, "Undo")
            waits.append(time.monotonic() - clicked)
            await asyncio.sleep(BETWEEN_CLICKS)

    slack.channels[slack.dm(ANA)].members = {ANA, BEN}
    clicking, began = asyncio.create_task(keep_clicking()), time.monotonic()
    await slack.say(ANA, slack.dm(ANA), "", attach={name: content})
    preview = await machine.told("Ready to import")
    previewed = time.monotonic()
    await slack.click(ANA, preview, "Import")
    stored = time.monotonic()
    await machine.told("Imported")
    if clicking.done():
        clicking.result()
    clicking.cancel()
    return f"| {name} | {previewed - began:.1f} s | {stored - previewed:.1f} s | {max(waits):.1f} s |"


async def main() -> None:
    print(f"| {ROWS:,} rows | To the preview | Import click | Slowest other click |\n|---|---|---|---|")
    for name, make in FILES.items():
        slack, content = Slack(), make()
        furnish(slack)
        await slack.start()
        with TemporaryDirectory() as folder:
            machine = Machine(slack, Path(folder))
            try:
                print(await measure(slack, machine, name, content), flush=True)
            finally:
                await machine.switch_off()
                await slack.stop()


if __name__ == "__main__":
    asyncio.run(main())
