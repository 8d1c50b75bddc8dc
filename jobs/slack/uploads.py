"""Sends a person a file: a spreadsheet that they asked for, or a decision's attachment under its card."""

import logging
from dataclasses import dataclass

from sqlmodel import Session

from bot.lib import clock
from bot.messages import outbox, views
from bot.messages.people import person
from bot.reports import log_export, results
from bot.workflows import attachments
from bot.workflows.access import Role, role
from jobs.services import Services
from jobs.slack.files import NO_SCOPE
from jobs.slack.web_api import RATE_LIMITED, Rejected, Unavailable
from storage.tables import Attachment, Upload, Workflow

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _File:
    upload: Upload
    name: str
    content: bytes
    # What a failure calls it, and another way to get it.
    called: str = "the file"
    or_else: str = "try again later"
    comment: str | None = None


class _Unconfirmed(Exception):
    """Slack may have shared it all the same, and another try would send a second copy."""


async def send(services: Services, upload_id: int) -> None:
    file_id = failure = None
    if file := await services.database.read(_file, upload_id):
        try:
            file_id = await _upload(services, file)
        except _Unconfirmed:
            failure = f"Slack did not confirm {file.called}. If it has not come, ask for it again."
        except Rejected as rejection:
            logger.warning("A file could not be sent: %s", rejection)
            failure = f"Slack would not take {file.called}; {file.or_else}."
        except Unavailable as trouble:
            if trouble.error != "missing_scope":
                raise
            failure = NO_SCOPE.format("send")
    await services.database.write(_sent, upload_id, file_id, failure)


async def _upload(services: Services, file: _File) -> str:
    slack, channel = services.slack, await services.directory.dm_with(file.upload.person)
    place = await slack.call("files.getUploadURLExternal", filename=file.name, length=len(file.content))
    await slack.upload(place["upload_url"], file.content)
    try:
        await slack.call(
            "files.completeUploadExternal",
            files=[{"id": place["file_id"], "title": file.name}],
            channel_id=channel,
            thread_ts=file.upload.thread_ts,
            initial_comment=file.comment,
        )
    except Unavailable as trouble:
        if trouble.error in RATE_LIMITED:
            raise
        raise _Unconfirmed from None
    return str(place["file_id"])


def _file(tx: Session, upload_id: int) -> _File | None:
    """Makes the file, unless the person has lost the right to it since."""
    upload = tx.get_one(Upload, upload_id)
    who, view = person(tx, upload.person), views.read_view(upload.view) if upload.view else None
    if isinstance(view, views.Results):
        content, name = results.as_csv(tx, who, view), f"results-{clock.today(who.timezone)}.csv"
        return _File(upload, name, content, "the file of results", comment="Here are the results.")
    workflow = tx.get_one(Workflow, upload.workflow_id)
    if role(who, workflow) < Role.COLLABORATOR:
        return None
    if upload.attachment_id:
        attachment = tx.get_one(Attachment, upload.attachment_id)
        kept = attachments.content_of(tx, attachment)
        return _File(upload, attachment.name, kept) if kept else None
    return _File(
        upload,
        f"{workflow.slug}-decisions-{clock.today(workflow.timezone)}.csv",
        log_export.as_csv(log_export.rows(tx, workflow)),
        "the log’s file",
        "whoever runs Pulse can save it with `pulse log`",
        f"Here is the decision log of `{workflow.slug}`. Its times are in `{workflow.timezone}`.",
    )


def _sent(tx: Session, upload_id: int, file_id: str | None, failure: str | None) -> None:
    upload = tx.get_one(Upload, upload_id)
    upload.due_at, upload.file_id = None, file_id
    # A card says itself which of its files are missing.
    if failure and not upload.attachment_id:
        outbox.tell(tx, upload.person, views.Say(text=failure, goal=upload.workflow_id))
