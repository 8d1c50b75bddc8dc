"""What the operator last applied from a folder, which is all that counts as the operator's."""

from pydantic import BaseModel

from bot.spec import WorkflowSpec
from bot.spec.source_steps import sources_of
from bot.spec.sources import SourceSpec
from bot.workflows.queries import spec_of
from storage.tables import Workflow


class Agreement(BaseModel):
    """What a folder and the store last both held."""

    spec: WorkflowSpec
    soul: str


def sources_in(agreement: str | None) -> dict[str, SourceSpec]:
    return sources_of(Agreement.model_validate_json(agreement).spec) if agreement else {}


def set_in_slack(workflow: Workflow) -> dict[str, SourceSpec]:
    """By metric: the sources that are not exactly as the operator last applied them."""
    sources = sources_of(spec_of(workflow))
    applied = sources_in(workflow.applied) if sources else {}
    return {name: source for name, source in sources.items() if source != applied.get(name)}
