"""What follows a run, by code alone."""

from sqlmodel import Session

from storage.tables import Run, Workflow


def follow(tx: Session, workflow: Workflow, run: Run) -> None:
    """Called once for each run, as it ends."""
