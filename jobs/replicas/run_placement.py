"""Keeps on record where a run is, so that no other replica starts one beside it."""

from contextlib import suppress

from bot.execution import placement
from jobs.commands.runner import run_next
from jobs.services import Services
from storage.leases import LeaseLost
from storage.postgres import Unreachable


async def run_here(services: Services, workflow_id: int) -> None:
    database = services.database
    if not database.shared:
        await run_next(services, workflow_id)
        return
    inherited = await database.read(placement.is_placed, workflow_id)
    if not await database.write(placement.place, workflow_id, services.leasing.machine):
        return
    try:
        await run_next(services, workflow_id)
    finally:
        # Failing this, the record stands, and the others wait as they would after a crash.
        with suppress(Unreachable, LeaseLost):
            await database.write(placement.vacate, workflow_id, inherited=inherited)
