"""A goal's dashboard, as one HTML file that needs nothing else."""

import asyncio
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlmodel import Session, col, or_, select

from bot.actions.refresh import up_to_date
from bot.lib import phrases
from bot.reports.dashboard import Dashboard, dashboard_of
from bot.runs.after_run import Outcome
from jobs.after_run.plot import plot
from jobs.data_folder import PRIVATE_MODES, PRIVATE_PAGES, PUBLIC_MODES, PUBLIC_PAGES, replacing
from jobs.services import Services
from storage.tables import Workflow
from storage.tables.after_run import ChoreState

if TYPE_CHECKING:
    from jinja2 import Template


async def publish(services: Services, workflow_id: int) -> Outcome:
    database, home = services.database, services.settings.pulse_home
    workflow = await database.write(lambda tx: up_to_date(tx, tx.get_one(Workflow, workflow_id)))
    # First, so that a goal made private loses its public page even if the new one cannot be written.
    await asyncio.to_thread(_remove_misplaced, home, workflow)
    if workflow.archived_at:
        return Outcome(ChoreState.SKIPPED, "the goal was archived")
    dashboard = await database.read(lambda tx: dashboard_of(tx, workflow))
    await asyncio.to_thread(_write, home, workflow, dashboard)
    return Outcome()


async def withdraw_private_pages(services: Services) -> None:
    """Deletes the public pages of private goals. The replica that did the chore could move only its own."""

    def withdraw(tx: Session) -> None:
        pages = {page.stem: page for page in (services.settings.pulse_home / PUBLIC_PAGES).glob("*.html")}
        hidden = or_(col(Workflow.private), col(Workflow.archived_at).is_not(None))
        for slug in tx.exec(select(Workflow.slug).where(hidden)) if pages else ():
            if slug in pages:
                pages[slug].unlink(missing_ok=True)

    await services.database.read(withdraw)


def _remove_misplaced(home: Path, workflow: Workflow) -> None:
    """Deletes a page in the wrong folder, or an archived goal's, which would show one status for ever."""
    for folder in (PUBLIC_PAGES, PRIVATE_PAGES):
        page = home / folder / f"{workflow.slug}.html"
        if (workflow.archived_at or folder != _folder_of(workflow)) and page.exists():
            page.unlink(missing_ok=True)


def _folder_of(workflow: Workflow) -> str:
    return PRIVATE_PAGES if workflow.private else PUBLIC_PAGES


def _write(home: Path, workflow: Workflow, dashboard: Dashboard) -> None:
    folder, name = home / _folder_of(workflow), f"{workflow.slug}.html"
    folder_mode, mode = PRIVATE_MODES if workflow.private else PUBLIC_MODES
    page = _template().render(goal=dashboard, plot=dashboard.chart and plot(dashboard.chart))
    folder.mkdir(folder_mode, exist_ok=True)
    with replacing(folder / name, name, mode) as file:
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
