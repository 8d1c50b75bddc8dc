"""What the stories about backups, dashboards and run messages share."""

from datetime import timedelta
from zipfile import ZipFile

from tests.agent.kit import TARGET

ALL = ["backup", "publish", "notify"]
MOMENT = timedelta(minutes=1)


async def nightly(world, *after, **settings):
    """A workflow that starts elsewhere, and reports its runs."""
    schedule = {"cron": "0 3 * * *", "route": "nightly", "external": True, "after": after}
    return await world.goal(**{"metrics": TARGET, "schedules": [schedule]} | settings)


async def run(letter, status="succeeded", **more):
    """One that is well apart from the last."""
    await letter.world.wait(minutes=1)
    await letter.run(status, **more)


def told(world):
    return [each.shown for each in world.news()]


async def next_daily(world):
    """All that the owner is told until the next morning's message."""
    await world.wait(days=1, step=timedelta(hours=12))
    return "\n".join(told(world))


def backups(world):
    return sorted((world.settings.pulse_home / "backups" / "substack").glob("*"))


def backed_up(world):
    with ZipFile(backups(world)[-1]) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def dashboard(world, folder="dashboards", slug="substack"):
    return world.settings.pulse_home / folder / f"{slug}.html"


def mode(path):
    return path.stat().st_mode & 0o777
