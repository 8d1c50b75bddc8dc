"""`pulse doctor --live`: does for real, once, each thing that Pulse asks of Slack and of the model.

To add a probe, write a function from a `Visit` to its findings, and list it in `PROBES`.
"""

import platform
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from importlib.metadata import version

from bot.config.settings import Settings
from handlers.doctor.findings import Finding, Health
from handlers.doctor.live import agent, alerts, click, files, home, messages
from handlers.doctor.live.visit import Stopped, Visit
from pulse import __version__

__all__ = ["PROBES", "WITH_ALERTS", "Probe", "Visit", "probe", "versions"]

Probe = Callable[[Visit], Awaitable[list[Finding]]]

# The click comes early, while the person who typed the command is still there.
PROBES: tuple[Probe, ...] = (messages.probe, home.probe, files.probe, click.probe, agent.probe)
WITH_ALERTS = (*PROBES, alerts.probe)
LIBRARIES = ("slack-sdk", "slack-bolt", "anthropic")


async def probe(visit: Visit, probes: Sequence[Probe] = PROBES) -> AsyncIterator[Finding]:
    """Gives each finding as it is made. A cause that stops several probes is given once."""
    stops: set[Finding] = set()
    for each in probes:
        try:
            found = await each(visit)
        except Stopped as stop:
            found = [stop.finding] * (stop.finding not in stops)
            stops.add(stop.finding)
        for finding in found:
            yield finding


def versions(settings: Settings) -> Finding:
    """What the reader of a bug report asks first."""
    parts = [
        f"Pulse {__version__}",
        f"Python {platform.python_version()} on {platform.system()}",
        *(f"{name} {version(name)}" for name in LIBRARIES),
        "Socket Mode" if settings.slack_app_token else "HTTP mode",
    ]
    return Finding("Versions", Health.NOTE, f"{', '.join(parts)}.")
