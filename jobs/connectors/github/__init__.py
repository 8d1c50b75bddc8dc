"""The GitHub connector: dispatches Actions workflows, and sees their runs by hook or by polling."""

import hashlib
import hmac

from pydantic import BaseModel, field_validator
from sqlmodel import Session

from bot.spec.github import GitHubSpec
from bot.spec.times import YEARS
from jobs.connectors.github import api, runs
from jobs.connectors.interface import Connector, Hook
from storage.tables import Workflow


class RunEvent(BaseModel):
    workflow_run: runs.GitHubRun
    repository: runs.Repository

    @field_validator("workflow_run")
    @classmethod
    def _times_are_in_range(cls, run: runs.GitHubRun) -> runs.GitHubRun:
        if any(at.year not in YEARS for at in (run.created_at, run.started_at, run.updated_at)):
            raise ValueError("a time is out of range.")
        return run


def _sign(secret: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def _hear(tx: Session, workflow: Workflow, event: RunEvent) -> bool:
    return runs.hear(tx, workflow, event.repository.full_name, event.workflow_run)


HOOK = Hook("X-Hub-Signature-256", _sign, "X-GitHub-Event", "workflow_run", RunEvent, _hear)
CONNECTOR = Connector(GitHubSpec, "GitHub", api.dispatch, runs.replied, api.poll, HOOK)
