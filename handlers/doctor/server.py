"""The doctor's look at the running server."""

import aiohttp
from pydantic import ValidationError

from bot.admin.store import is_locked
from bot.config.settings import Settings
from handlers.doctor.findings import Finding, Health
from jobs.health import HealthView
from jobs.services import Services
from storage import leases

PATIENCE_SECONDS = 2


async def examine_server(settings: Settings) -> Finding:
    url, timeout = settings.local_url, aiohttp.ClientTimeout(PATIENCE_SECONDS)
    try:
        async with aiohttp.request("GET", f"{url}/healthz", timeout=timeout) as reply:
            health = HealthView.model_validate_json(await reply.read())
    except (aiohttp.ClientError, TimeoutError):
        says = f"Pulse is not answering at {url}; start it with `pulse serve`."
        return Finding("Server", Health.NOTE, says)
    except ValidationError:
        return Finding("Server", Health.BROKEN, f"Another program answers at {url}; change PULSE_PORT.")
    if health.ok:
        return Finding("Server", Health.GOOD, f"It runs at {url}.")
    return Finding("Server", Health.BROKEN, f"It runs at {url}, but {health.trouble}; its log says why.")


async def is_served(services: Services) -> bool:
    """Whether a server uses this store, on whatever port or machine."""
    if services.database.shared:
        return bool(await services.database.read(leases.servers))
    return is_locked(services.settings)
