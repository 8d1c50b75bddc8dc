"""The text that a decision is about: its versions, and its parts in a form."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator
from sqlmodel import Session, select

from bot.spec.bodies import without_controls
from pulse.errors import Refusal
from pulse.masking import mask_known
from storage.tables import Decision, Draft

LONGEST = 20_000
# Slack's input holds 3,000 characters, so this leaves room to write more.
PART = 2_400


def _checked(text: str) -> str:
    if len(text := text.replace("\r\n", "\n")) > LONGEST:
        raise ValueError(
            f"it has {len(text):,} characters; shorten it to {LONGEST:,}, or attach it as a file."
        )
    if not (text := mask_known(without_controls(text))).strip():
        raise ValueError("it is blank; give it some words, or leave it out.")
    return text


Text = Annotated[str, AfterValidator(_checked)]


def add(tx: Session, decision: Decision, text: str, person: str | None = None) -> None:
    decision.draft_version += 1
    version = {"decision_id": decision.id, "version": decision.draft_version}
    tx.add(Draft(workflow_id=decision.workflow_id, text=text, person=person, **version))


def present(tx: Session, decision: Decision) -> Draft | None:
    if not decision.draft_version:
        return None
    its = Draft.decision_id == decision.id, Draft.version == decision.draft_version
    return tx.exec(select(Draft).where(*its)).one()


def in_parts(text: str) -> list[str]:
    """Cuts the text, between paragraphs where it can, into parts that add up to it exactly."""
    parts = []
    while text:
        # Slack may count an emoji as two.
        end = len(text.encode("utf-16-le")[: 2 * PART].decode("utf-16-le", errors="ignore"))
        if end < len(text):
            cuts = (text.rfind(gap, end // 2, end) + len(gap) for gap in ("\n\n", "\n", " "))
            end = next((cut for cut in cuts if cut > end // 2), end)
        parts.append(text[:end])
        text = text[end:]
    return parts


def edited(text: str, typed: Sequence[str | None]) -> str:
    """Joins a form's parts. An input loses the space around its text, so each gets that back."""
    joined = "".join(
        part.replace(part.strip(), new.strip(), 1) if part.strip() else new.strip() + part
        for part, new in zip(in_parts(text), (each or "" for each in typed), strict=True)
        if new.strip() or not part.strip()
    )
    try:
        return _checked(joined)
    except ValueError as error:
        raise Refusal(f"The draft cannot be taken: {str(error).partition(', or')[0].rstrip('.')}.") from None
