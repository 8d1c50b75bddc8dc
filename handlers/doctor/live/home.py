"""Publishes every kind of block that Home can show, and then the admin's real Home."""

from sqlmodel import Session, select

from blocks.text import Json
from bot.config.settings import Settings
from bot.messages import outbox
from bot.messages.outbox import Address
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live import samples
from handlers.doctor.live.messages import about_kind, in_use
from handlers.doctor.live.visit import Stopped, Visit
from jobs.slack import outgoing
from jobs.slack.outgoing import Draft
from jobs.slack.poster import BAD_BLOCKS, Poster
from storage.tables import Message, Via

ABOUT = "Home"


async def probe(visit: Visit) -> list[Finding]:
    user, services = await visit.admin(), visit.services
    kinds = in_use(visit, samples.blocks(user))
    chart = kinds.pop(samples.CHART, [])
    plain = [block for kind, blocks in kinds.items() if kind not in samples.NOT_IN_HOME for block in blocks]
    found = [Finding(ABOUT, Health.GOOD, "Slack published it.")]
    await _publish(visit, plain)
    try:
        if chart:
            await _publish(visit, chart)
    except Stopped as stop:
        found.append(about_kind(samples.CHART, stop) if stop.error in BAD_BLOCKS else stop.finding)
    finally:
        if draft := await services.database.write(_real_home, user, services.settings):
            with visit.reporting(ABOUT, "views.publish"):
                await Poster(services.slack).post(draft, "")
    return found


async def _publish(visit: Visit, blocks: list[Json]) -> None:
    await visit.call(ABOUT, "views.publish", user_id=visit.user, view={"type": "home", "blocks": blocks})


def _real_home(tx: Session, user_id: str, settings: Settings) -> Draft | None:
    """Draws it. The server will publish it again too, having forgotten what it last showed."""
    outbox.show_home(tx, user_id)
    home = tx.exec(select(Message).where(Message.lane == Address(Via.HOME, user_id).lane)).one()
    home.drawn = None
    return outgoing.write_out(tx, home.id, settings)
