"""Hands an alarm's events to Apprise, so that its end resolves the incident wherever a service can."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import parse_qs, urlencode

from bot.alarms.alert_delivery import Event
from bot.lib.phrases import one_line
from pulse.errors import Refusal
from pulse.masking import mask

AT_ONCE = 200
NOT_INSTALLED = "Apprise is not installed; install Pulse with its `apprise` extra"
# The parameters under which Apprise's services take the key that pairs an incident with its end.
PAIRED_BY = ("dedup", "alias", "entity_id")
# Every message opens an incident there, so an alarm's end would wake someone again.
OPENS_ONLY = ("betterstack",)

# Apprise blocks, and a service that hangs must keep no other waiting for a thread.
_THREADS = ThreadPoolExecutor(AT_ONCE, "apprise")


async def notify(address: str, event: Event, storage: Path) -> None:
    if not find_spec("apprise"):
        raise Refusal(NOT_INSTALLED)
    if not (event.type == "alarm.ended" and address.lower().startswith(OPENS_ONLY)):
        await asyncio.get_running_loop().run_in_executor(_THREADS, _notify, address, event, storage)


def _notify(address: str, event: Event, storage: Path) -> None:
    import apprise

    # Its own log would hold the address.
    logging.getLogger("apprise").propagate = False
    # Opsgenie and Jira close an alert by an id that they gave, which Apprise keeps in this folder.
    asset = apprise.AppriseAsset(
        app_id="Pulse", app_desc="Pulse", storage_path=str(storage), storage_mode="flush", async_mode=False
    )
    if not (service := apprise.Apprise.instantiate(address)):
        raise Refusal("Apprise cannot read its URL; check that against Apprise’s page for the service")
    sender = apprise.Apprise(asset=asset)
    sender.add(_paired(address, service.template_args, event.key))
    said: list[str] = []
    result = sender.notify(
        title=_as_text(f"Ended: {event.title}" if event.ending else event.title),
        body=_as_text(event.ending or event.summary),
        notify_type=apprise.NotifyType.SUCCESS if event.ending else apprise.NotifyType.FAILURE,
        body_format=apprise.NotifyFormat.TEXT,
        log_callback=lambda entry, _: said.append(entry.message),
        log_level=logging.WARNING,
    )
    if not result:
        raise Refusal(f"Apprise says “{one_line(mask(' '.join(said)))}”" if said else "it did not take that")


def _paired(address: str, parameters: dict[str, dict[str, object]], key: str) -> str:
    """Adds what makes a failure open an incident and a success resolve it. The address's own word stands."""
    actions = parameters.get("action", {}).get("values")
    name = next((each for each in PAIRED_BY if each in parameters), None)
    if not (name and isinstance(actions, tuple | dict) and "map" in actions):
        return address
    stated = parse_qs(address.partition("?")[2])
    added = {each: value for each, value in {"action": "map", name: key}.items() if each not in stated}
    return f"{address}{'&' if '?' in address else '?'}{urlencode(added)}" if added else address


def _as_text(words: str) -> str:
    """Keeps an error's words from mentioning anyone in a chat service."""
    return words.replace("@", "@\u200b").replace("<!", "<\u200b!")
