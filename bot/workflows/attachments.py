"""The files that come with a decision or a run: their limits, and their place in the store."""

import binascii
import hashlib
import mimetypes
import re
from base64 import b64decode
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator
from sqlmodel import Session, col, delete, func, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.lib import clock, phrases
from bot.lib.validation import shown
from bot.spec.bodies import Body, Key, cleaned
from pulse.attachments import ALL_FILES, LARGEST_FILE, MB, MOST_FILES
from pulse.errors import Conflict, Refusal
from storage.queries import insert
from storage.tables import Attachment, AttachmentContent, Decision, DecisionState, Workflow

# Base64 makes a file a third larger.
LARGEST_BODY = 15 * MB
KEPT_A_WORKFLOW = 100 * MB
# Slack and the model show these. A name can lie, and one broken picture would spoil a whole card.
SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF-": "application/pdf",
}
UNKNOWN = "application/octet-stream"


def _name(given: str) -> str:
    if not (name := " ".join(phrases.visible(cleaned(re.split(r"[/\\]", given)[-1])).split())):
        raise ValueError(f"{shown(given)} is not a file’s name; give one such as chart.png.")
    return name


def _content(given: object) -> bytes:
    try:
        content = b64decode("".join(given.split()), validate=True) if isinstance(given, str) else None
    except (binascii.Error, ValueError):
        content = None
    if content is None:
        raise ValueError("it is not base64; encode the file’s bytes so.")
    if not content:
        raise ValueError("the file is empty; leave it out.")
    if len(content) > LARGEST_FILE:
        raise ValueError(f"the file is over {LARGEST_FILE // MB} MB; send a smaller one, or a link.")
    return content


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class File(Body):
    name: Annotated[str, Field(max_length=200), AfterValidator(_name)]
    # A request's fingerprint needs only the hash.
    content: Annotated[
        bytes, PlainValidator(_content, json_schema_input_type=str), PlainSerializer(_sha256, return_type=str)
    ] = Field(repr=False, description=f"in base64; at most {LARGEST_FILE // MB} MB before that")


def _not_too_much(files: list[File]) -> list[File]:
    if sum(len(each.content) for each in files) > ALL_FILES:
        raise ValueError(f"together they are over {ALL_FILES // MB} MB; leave some out.")
    return files


Files = Annotated[list[File], Field(max_length=MOST_FILES), AfterValidator(_not_too_much)]


def media_type(name: str, content: bytes) -> str:
    if known := next((kind for start, kind in SIGNATURES.items() if content.startswith(start)), None):
        return known
    guessed = mimetypes.guess_type(name)[0]
    return guessed if guessed and guessed not in SIGNATURES.values() else UNKNOWN


def is_image(attachment: Attachment) -> bool:
    return attachment.media_type.startswith("image/") and attachment.media_type in SIGNATURES.values()


def keep(
    tx: Session, workflow: Workflow, file: File, *, decision_id: int | None = None, run: str | None = None
) -> Attachment:
    _make_room(tx, workflow, len(file.content))
    attachment = Attachment(
        workflow_id=workflow.id,
        name=file.name,
        media_type=media_type(file.name, file.content),
        size=len(file.content),
        sha256=_sha256(file.content),
        at=clock.now(),
        decision_id=decision_id,
        run=run,
    )
    tx.add(AttachmentContent(attachment_id=insert(tx, attachment).id, content=file.content))
    return attachment


def of_decision(tx: Session, decision: Decision) -> Sequence[Attachment]:
    its = select(Attachment).where(Attachment.decision_id == decision.id).order_by(col(Attachment.id))
    return tx.exec(its).all() if decision.has_attachments else []


def content_of(tx: Session, attachment: Attachment) -> bytes | None:
    """None once it is no longer kept."""
    stored = tx.get(AttachmentContent, attachment.id)
    return stored.content if stored else None


def forget(tx: Session, attachment: Attachment) -> None:
    tx.exec(delete(AttachmentContent).where(col(AttachmentContent.attachment_id) == attachment.id))


_OPEN = select(Decision.id).where(Decision.id == Attachment.decision_id, Decision.state == DecisionState.OPEN)
# Those whose content is still kept, and waits on no card.
DISPENSABLE = select(Attachment).join(AttachmentContent).where(~_OPEN.exists())


def _make_room(tx: Session, workflow: Workflow, size: int) -> None:
    its = Attachment.workflow_id == workflow.id
    kept = tx.exec(select(func.sum(Attachment.size)).join(AttachmentContent).where(its)).one()
    excess = int(kept or 0) + size - KEPT_A_WORKFLOW
    for oldest in tx.exec(DISPENSABLE.where(its).order_by(col(Attachment.id))).all() if excess > 0 else ():
        forget(tx, oldest)
        if (excess := excess - oldest.size) <= 0:
            break
    if excess > 0:
        held = f"{workflow.name}’s open questions hold {KEPT_A_WORKFLOW // MB} MB of files, which is the most"
        raise Conflict(f"{held}; withdraw some, or wait until they are answered.")


class RunFile(File):
    run: Key | None = Field(default=None, description="the id of the run that made it")


def keep_for_run(tx: Session, workflow: Workflow, file: File, run: str) -> Attachment:
    """A second file of one name takes the place of the first, so that a retry adds nothing."""
    others = []
    for earlier in tx.exec(of_runs(workflow).where(Attachment.run == run)).all():
        if earlier.name == file.name:
            tx.delete(earlier)
        else:
            others.append(earlier.size)
    if len(others) >= MOST_FILES or sum(others) + len(file.content) > ALL_FILES:
        raise Refusal(f"A run has at most {MOST_FILES} files, of {ALL_FILES // MB} MB in all; attach less.")
    return keep(tx, workflow, file, run=run)


def of_runs(workflow: Workflow) -> SelectOfScalar[Attachment]:
    return select(Attachment).where(Attachment.workflow_id == workflow.id, col(Attachment.run).is_not(None))
