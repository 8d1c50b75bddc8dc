"""Reads the files that people drop in Slack."""

import logging
from collections.abc import Mapping

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from bot.imports import imports
from bot.imports.choices import Choice
from bot.imports.extract import Extract
from bot.imports.limits import LARGEST_FILE, TOO_LARGE
from bot.imports.parse_worker import extract_apart
from bot.workflows.queries import by_id, metric_named, spec_of
from jobs.services import Services
from jobs.slack.web_api import Rejected, Unavailable
from pulse.errors import Refusal
from storage.tables import Import, ImportState, Workflow

logger = logging.getLogger(__name__)

NO_SCOPE = "Slack does not let me {} files yet; an admin can see how to mend that with /pulse doctor."
ELSEWHERE = "It is a link to a file that is kept outside Slack; download it as CSV or xlsx, and send that."
GONE = "It has been deleted from Slack; send it again."
WITHHELD = "Slack would not hand it over; try again, or send it afresh."
FAULT = "Reading it went wrong on my side; an admin finds the cause in my log."


async def work_on(services: Services, import_id: int) -> None:
    """Reads a dropped file, or goes on with the next part of one that was accepted or undone."""
    try:
        offered = await services.database.write(imports.go_on, import_id)
    except OperationalError:
        raise
    except Exception:
        logger.exception("A part of a file could not be stored.")
        offered = await services.database.write(imports.give_up, import_id, FAULT)
    if offered.state is ImportState.READING:
        await _read(services, import_id)


async def _read(services: Services, import_id: int) -> None:
    outcome: Extract | Refusal
    try:
        # One file at a time is in memory.
        async with services.limiter.place("imports", 1):
            offered, workflow = await services.database.read(_with_goal, import_id)
            content = await download(services, offered.file_id or "", LARGEST_FILE, Refusal(TOO_LARGE))
            outcome = await _extract(content, workflow, offered.choices)
    except Refusal as refusal:
        outcome = refusal
    await services.database.write(imports.was_read, import_id, outcome)


def _with_goal(tx: Session, import_id: int) -> tuple[Import, Workflow]:
    offered = tx.get_one(Import, import_id)
    workflow = by_id(tx, offered.workflow_id)
    metric_named(workflow, offered.choices.get(Choice.METRIC))
    return offered, workflow


async def download(services: Services, file_id: str, largest: int, too_large: Refusal) -> bytes:
    """Fetches a dropped file. Its address is asked of Slack each time, and never taken from a message."""
    try:
        file = (await services.slack.call("files.info", file=file_id))["file"]
        if file.get("is_external"):
            raise Refusal(ELSEWHERE)
        if file.get("size", 0) > largest:
            raise too_large
        return await services.slack.download(file.get("url_private_download", ""), largest)
    except Rejected as rejection:
        logger.warning("A file could not be downloaded: %s", rejection)
        gone = rejection.error in ("file_deleted", "file_not_found")
        raise (Refusal(GONE) if gone else imports.Withheld(WITHHELD)) from None
    except Unavailable as trouble:
        if trouble.error == "missing_scope":
            raise imports.Withheld(NO_SCOPE.format("read")) from None
        raise


async def _extract(content: bytes, workflow: Workflow, choices: Mapping[str, str]) -> Extract:
    given = {Choice(about): answer for about, answer in choices.items()}
    try:
        return await extract_apart(content, spec_of(workflow).metrics, workflow.timezone, given)
    except Refusal:
        raise
    except Exception:
        # The same file would fail the same way each time that it was tried.
        logger.exception("A dropped file could not be read.")
        raise Refusal(FAULT) from None
