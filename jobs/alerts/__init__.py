"""Sends alarms to webhooks and, through Apprise, to pagers. Each destination has its own queue."""

import logging
from http import HTTPStatus

from bot.alarms import alert_delivery
from bot.alarms.alert_delivery import Parcel
from bot.alarms.destinations import defaults_in
from bot.config.settings import Settings
from jobs.alerts import pagers
from jobs.commands.environment import with_secrets
from jobs.connectors import http
from jobs.services import Services
from pulse.errors import Refusal
from storage.tables import AlertVia

logger = logging.getLogger(__name__)


class Gone(Refusal):
    """The webhook asks not to be sent this again."""


async def send_next(services: Services, lane: str) -> None:
    write, settings = services.database.write, services.settings
    if not (parcel := await write(alert_delivery.next_in, lane)):
        return None
    if parcel.to.is_default and parcel.to not in defaults_in(settings):
        return await write(alert_delivery.drop, parcel)
    try:
        await deliver(settings, parcel)
    except Refusal as refusal:
        logger.warning("An alert to %s waits: %s", lane, refusal)
        return await write(alert_delivery.not_taken, parcel, str(refusal), final=isinstance(refusal, Gone))
    return await write(alert_delivery.taken, parcel)


async def deliver(settings: Settings, parcel: Parcel) -> None:
    """Sends one event. A Refusal says why it was not taken, and never repeats the address."""
    to, event = parcel.to, parcel.event
    address = defaults_in(settings)[to] if to.is_default else with_secrets(to.address).strip()
    if to.via is AlertVia.APPRISE:
        return await pagers.notify(address, event, settings.pulse_home / "apprise")
    shared = settings.pulse_alert_secret if to.is_default else None
    secret = shared.get_secret_value() if shared else parcel.signing_secret
    try:
        status = await http.post_signed(
            http.web_address(address, "it"), secret, event.id, event.model_dump(mode="json"), {}
        )
    except http.NoReply as silence:
        raise Refusal(str(silence)) from None
    if not http.is_success(status):
        raise (Gone if status == HTTPStatus.GONE else Refusal)(http.answered(status))
    return None
