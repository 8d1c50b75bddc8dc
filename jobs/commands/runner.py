"""Takes a workflow's queued runs, one at a time, and never beside a process left over from a crash."""

import asyncio
import fcntl
import signal
from contextlib import suppress
from datetime import timedelta

from bot.execution import placement, progress, recovery
from bot.execution.connectors import remote_steps
from bot.messages import outbox
from jobs.commands.process import end_group, run_step
from jobs.connectors import registry
from jobs.data_folder import LOCKS
from jobs.services import Services
from storage.disk import Unwritable, waiting_for_room
from storage.leases import LeaseLost
from storage.postgres import Unreachable

# A stop from another process sends no signal.
LOOK_EVERY_SECONDS = 2


async def run_next(services: Services, workflow_id: int) -> None:
    """Takes the next run. Among replicas its place is put on record, so that none starts one beside it."""
    database = services.database
    if not database.shared:
        await _take_next(services, workflow_id)
        return
    inherited = await database.read(placement.is_placed, workflow_id)
    if not await database.write(placement.place, workflow_id, services.leasing.machine):
        return
    try:
        await _take_next(services, workflow_id)
    finally:
        # Failing this, the record stands, and the others wait as they would after a crash.
        with suppress(Unreachable, LeaseLost):
            await database.write(placement.vacate, workflow_id, inherited=inherited)


async def _take_next(services: Services, workflow_id: int) -> None:
    write, locks = services.database.write, services.settings.pulse_home / LOCKS
    locks.mkdir(mode=0o700, exist_ok=True)
    path = locks / str(workflow_id)
    with path.open("w+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            leftover = await write(recovery.wait_for_leftover, workflow_id)
            if leftover.overdue:
                end_group(leftover.overdue, signal.SIGKILL)
            if leftover.escaped:
                path.unlink()
            return
        try:
            await write(recovery.all_clear, workflow_id)
            if launch_id := await write(progress.next_launch, workflow_id):
                await _run(services, workflow_id, launch_id, lock.fileno())
        finally:
            # Closing alone would leave it held by any daemon that a step started.
            fcntl.flock(lock, fcntl.LOCK_UN)


async def _run(services: Services, workflow_id: int, launch_id: int, lock: int) -> None:
    database = services.database

    async def started(process_group: int) -> None:
        # While the step runs nothing waits for room, so that its time limit holds: it may be the cause.
        with waiting_for_room(False), suppress(Unwritable):
            await database.write(progress.note_process, launch_id, process_group)

    async def is_stopped() -> bool:
        with suppress(Unreachable):
            return await database.read(progress.is_stopped, launch_id)
        return False

    async def stopped() -> None:
        told = asyncio.Event()
        with database.signals.listening(outbox.topic("stop", workflow_id), told.set):
            while not await is_stopped():
                with suppress(TimeoutError):
                    await asyncio.wait_for(told.wait(), LOOK_EVERY_SECONDS)
                told.clear()

    async def time_left(limit: timedelta) -> timedelta:
        with waiting_for_room(False), suppress(Unwritable):
            return await database.write(progress.time_left, launch_id, limit)
        return timedelta(0)

    while not services.stopping and (order := await database.write(remote_steps.next_step, launch_id)):
        if remote := order.step.remote:
            await registry.start(services, order, remote)
            continue
        result = await run_step(order, services.settings, lock, started, stopped, time_left)
        await database.write(progress.finish_step, launch_id, order, result)
