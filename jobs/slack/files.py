"""Reads the files that people drop in Slack, and sends them the ones that they ask for."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from bot.imports import imports
from bot.imports.choices import Choice
from bot.imports.extract import Extract
from bot.imports.limits import LARGEST_FILE, TOO_LARGE
from bot.imports.parse_worker import extract_apart
from bot.lib import clock
from bot.messages import outbox, views
from bot.messages.people import person
from bot.reports import log_export
from bot.workflows.access import Role, role
from bot.workflows.queries import by_id, metric_named, spec_of
from jobs.services import Services
from jobs.slack.web_api import RATE_LIMITED, Rejected, Unavailable
from pulse.errors import Refusal
from storage.tables import Import, ImportState, LogExport, Workflow

logger = logging.getLogger(__name__)

NO_SCOPE = "Slack does not let me {} files yet; an admin can see how to mend that with /pulse doctor."
ELSEWHERE = "It is a link to a file that is kept outside Slack; download it as CSV or xlsx, and send that."
GONE = "It has been deleted from Slack; send it again."
WITHHELD = "Slack would not hand it over; try again, or send it afresh."
FAULT = "Reading it went wrong on my side; an admin finds the cause in my log."
UNCONFIRMED = "Slack did not confirm the log’s file. If it has not come, ask for it again."


@dataclass(frozen=True)
class _LogFile:
    export: LogExport
    name: str
    comment: str
    content: bytes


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
            content = await _download(services, offered.file_id or "")
            outcome = await _extract(content, workflow, offered.choices)
    except Refusal as refusal:
        outcome = refusal
    await services.database.write(imports.was_read, import_id, outcome)


def _with_goal(tx: Session, import_id: int) -> tuple[Import, Workflow]:
    offered = tx.get_one(Import, import_id)
    workflow = by_id(tx, offered.workflow_id)
    metric_named(workflow, offered.choices.get(Choice.METRIC))
    return offered, workflow


async def _download(services: Services, file_id: str) -> bytes:
    """Fetches a dropped file. Its address is asked of Slack each time, and never taken from a message."""
    try:
        file = (await services.slack.call("files.info", file=file_id))["file"]
        if file.get("is_external"):
            raise Refusal(ELSEWHERE)
        if file.get("size", 0) > LARGEST_FILE:
            raise Refusal(TOO_LARGE)
        return await services.slack.download(file.get("url_private_download", ""), LARGEST_FILE)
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


async def send_log(services: Services, export_id: int) -> None:
    failure = None
    if file := await services.database.read(_log_file, export_id):
        try:
            failure = await _upload(services, file)
        except Rejected as rejection:
            logger.warning("A decision log could not be sent: %s", rejection)
            failure = "Slack would not take the log’s file; whoever runs Pulse can save it with `pulse log`."
        except Unavailable as trouble:
            if trouble.error != "missing_scope":
                raise
            failure = NO_SCOPE.format("send")
    await services.database.write(_sent, export_id, failure)


async def _upload(services: Services, file: _LogFile) -> str | None:
    """Sends the file in a DM. Gives what to say if it may not have arrived."""
    slack, channel = services.slack, await services.directory.dm_with(file.export.person)
    place = await slack.call("files.getUploadURLExternal", filename=file.name, length=len(file.content))
    await slack.upload(place["upload_url"], file.content)
    try:
        await slack.call(
            "files.completeUploadExternal",
            files=[{"id": place["file_id"], "title": file.name}],
            channel_id=channel,
            initial_comment=file.comment,
        )
    except Unavailable as trouble:
        if trouble.error in RATE_LIMITED:
            raise
        # Slack may have shared it all the same, and another try would send a second copy.
        return UNCONFIRMED
    return None


def _log_file(tx: Session, export_id: int) -> _LogFile | None:
    """Makes the file, unless the person has lost the right to it since asking."""
    export = tx.get_one(LogExport, export_id)
    workflow = tx.get_one(Workflow, export.workflow_id)
    if role(person(tx, export.person), workflow) < Role.COLLABORATOR:
        return None
    name = f"{workflow.slug}-decisions-{clock.today(workflow.timezone)}.csv"
    comment = f"Here is the decision log of `{workflow.slug}`. Its times are in `{workflow.timezone}`."
    return _LogFile(export, name, comment, log_export.as_csv(log_export.rows(tx, workflow)))


def _sent(tx: Session, export_id: int, failure: str | None) -> None:
    export = tx.get_one(LogExport, export_id)
    export.due_at = None
    if failure:
        outbox.tell(tx, export.person, views.Say(text=failure, goal=export.workflow_id))
