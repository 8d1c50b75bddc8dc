"""Records each change to a workflow's plan as a revision, with its author and reason."""

from sqlmodel import Session

from bot.lib import clock
from bot.spec.plan import Plan
from bot.spec.plan_diff import differences
from bot.workflows.queries import spec_of
from storage.tables import Author, Revision, Workflow


def keep_revision(
    tx: Session, workflow: Workflow, plan: Plan, author: Author | str, reason: str | None
) -> None:
    """Adds a revision if the plan differs from the workflow's."""
    was = Plan.of(spec_of(workflow))
    if was != plan:
        changes = ". ".join(differences(was, plan, made=True))
        what = changes or "Changed the settings of a step or a schedule"
        add_revision(tx, workflow, plan, what, author, reason)


def add_revision(
    tx: Session, workflow: Workflow, plan: Plan, what: str, author: Author | str, reason: str | None
) -> None:
    """Stores the next revision. An author that is no `Author` is a person's Slack id."""
    workflow.plan_revision += 1
    revision = Revision(
        workflow_id=workflow.id,
        number=workflow.plan_revision,
        at=clock.now(),
        what=what,
        author=author if isinstance(author, Author) else Author.PERSON,
        person=None if isinstance(author, Author) else author,
        reason=reason,
        plan_before=Plan.of(spec_of(workflow)).model_dump_json(),
        plan_after=plan.model_dump_json(),
    )
    tx.add(revision)
