"""Wires Pulse's parts together. `python app.py` is `pulse serve`."""

import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from bot.actions import team
from bot.admin import clock_changes
from bot.admin.store import only_server, open_store
from bot.config.settings import Settings
from bot.messages import people
from bot.runs import plan_review
from bot.wakeups import model_availability
from handlers.api.server import listening
from handlers.doctor import require_credentials
from handlers.outside import ServersOutside
from handlers.slack import messages
from handlers.slack.connection import Connection
from jobs.scheduler import Schedule
from jobs.services import Services
from pulse.cli import main


@dataclass(frozen=True)
class Pulse:
    services: Services
    schedule: Schedule


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Pulse]:
    async with AsyncExitStack() as stack:
        stack.enter_context(only_server(settings))
        services = Services(settings, open_store(settings))
        stack.push_async_callback(services.close)
        await require_credentials(services)
        await services.start()
        connection = Connection(services)
        services.answer_inbox = partial(messages.answer_next, services)
        services.outside = ServersOutside(services)
        schedule = Schedule(services, connection)
        await stack.enter_async_context(listening(services, connection))
        await services.database.write(people.name_admins, settings.pulse_admins)
        await services.database.write(clock_changes.come_back)
        await services.database.write(team.arrive, settings)
        await services.database.write(model_availability.arrive, settings)
        await services.database.write(plan_review.after_an_upgrade)
        await schedule.start()
        stack.push_async_callback(schedule.stop)
        connection.open()
        stack.push_async_callback(connection.close)
        yield Pulse(services, schedule)


if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
