"""Keeps a goal reporting after a hand-over, for as long as its workflow has only the old credentials."""

from sqlmodel import Session

from bot.messages.people import is_admin
from bot.workflows import former_credentials, log
from bot.workflows.access import Role, require
from pulse.errors import Conflict
from storage.tables import Person, Workflow


def keep_reporting(tx: Session, workflow: Workflow, who: Person) -> None:
    if not is_admin(who):
        require(who, workflow, Role.OWNER, "keep its old credentials")
    if workflow.keeps_reporting:
        raise Conflict("Its old credentials report already.")
    if not former_credentials.are_left(workflow):
        raise Conflict("Its old credentials are gone for good: new ones have been used, or all were revoked.")
    former_credentials.bring_back(tx, workflow)
    log.record(tx, workflow, "Let the old credentials report until new ones are used", person=who.id)
