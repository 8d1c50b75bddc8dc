"""A goal's dashboard, as one HTML file that needs nothing else."""

import asyncio
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlmodel import Session, col, select

from bot import phrases
from bot.workflows.after_run import Outcome
from bot.workflows.dashboard import Dashboard, catch_up, dashboard_of
from jobs.after_run.files import PRIVATE_FILE, PRIVATE_FOLDER, PUBLIC_FILE, PUBLIC_FOLDER, replacing
from jobs.after_run.plot import plot
from jobs.services import Services
from storage.tables import Workflow

if TYPE_CHECKING:
    from jinja2 import Template

# Two folders, so that serving or copying the whole of one can never take a private page along.
PUBLIC, PRIVATE = "dashboards", "private-dashboards"


async def publish(services: Services, workflow_id: int) -> Outcome:
    await services.database.write(catch_up, workflow_id)
    workflow, dashboard = await services.database.read(_read, workflow_id)
    await asyncio.to_thread(_write, services.settings.pulse_home, workflow, dashboard)
    return Outcome()


async def withdraw_private_pages(services: Services) -> None:
    """Another replica may have done the chore, and could move only its own copy."""

    def withdraw(tx: Session) -> None:
        pages = {page.stem: page for page in (services.settings.pulse_home / PUBLIC).glob("*.html")}
        for slug in tx.exec(select(Workflow.slug).where(col(Workflow.private))) if pages else ():
            if slug in pages:
                pages[slug].unlink(missing_ok=True)

    await services.database.read(withdraw)


def _read(tx: Session, workflow_id: int) -> tuple[Workflow, Dashboard]:
    workflow = tx.get_one(Workflow, workflow_id)
    return workflow, dashboard_of(tx, workflow)


def _write(home: Path, workflow: Workflow, dashboard: Dashboard) -> None:
    folder, other = (PRIVATE, PUBLIC) if workflow.private else (PUBLIC, PRIVATE)
    folder_mode, mode = (PRIVATE_FOLDER, PRIVATE_FILE) if workflow.private else (PUBLIC_FOLDER, PUBLIC_FILE)
    name = f"{workflow.slug}.html"
    # First, so that a goal made private loses its public page even if the new one cannot be written.
    if (home / other / name).exists():
        (home / other / name).unlink()
    page = _template().render(goal=dashboard, plot=dashboard.chart and plot(dashboard.chart))
    (home / folder).mkdir(folder_mode, exist_ok=True)
    with replacing(home / folder / name, name, mode) as file:
        file.write(page.encode())


@cache
def _template() -> "Template":
    # Most of those who run Pulse never publish.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("jobs.after_run"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["amount"] = phrases.amount
    return environment.get_template("dashboard.html")
