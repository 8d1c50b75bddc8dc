"""The files that wait to go to a person's DM."""

from sqlmodel import Session, col, select

from bot.lib import clock
from bot.messages.views import Log, Results, goal_of
from storage.queries import first
from storage.tables import Attachment, Upload


def export(tx: Session, person: str, view: Log | Results) -> None:
    """Sends all that the view shows as a spreadsheet. A second click while it waits sends no second one."""
    now = clock.now()
    upload = _export(tx, person, view) or Upload(
        person=person, workflow_id=goal_of(view), view=_whole(view), asked_at=now
    )
    upload.asked_at = upload.due_at = now
    tx.add(upload)


def just_exported(tx: Session, person: str | None, view: Log | Results) -> bool:
    upload = _export(tx, person or "", view)
    return upload is not None and clock.now() - upload.asked_at < clock.MINUTE


def share(tx: Session, person: str, file: Attachment, thread_ts: str) -> None:
    now = clock.now()
    tx.add(
        Upload(
            person=person,
            workflow_id=file.workflow_id,
            attachment_id=file.id,
            thread_ts=thread_ts,
            asked_at=now,
            due_at=now,
        )
    )


def of_attachment(tx: Session, file: Attachment, person: str | None) -> Upload | None:
    """The person's copy: one that has arrived, or else the latest."""
    theirs = select(Upload).where(Upload.attachment_id == file.id, Upload.person == person)
    return first(tx, theirs.order_by(col(Upload.file_id).is_(None), col(Upload.id).desc()))


def _export(tx: Session, person: str, view: Log | Results) -> Upload | None:
    return first(tx, select(Upload).where(Upload.person == person, Upload.view == _whole(view)))


def _whole(view: Log | Results) -> str:
    return view.model_dump_json(exclude={"page", "from_details"})
