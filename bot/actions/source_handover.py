"""Keeps an address that was set in Slack from becoming the operator's unseen, by an export and an apply."""

from bot.spec import WorkflowSpec
from bot.spec.source_steps import sources_of
from bot.spec.sources import SourceSpec
from bot.workflows.applied import set_in_slack, sources_in
from pulse.errors import Conflict
from pulse.masking import mask
from storage.tables import Workflow

AS_THE_OPERATORS = "may reach this server’s own network and its ${NAME} secrets"


def taken_over(workflow: Workflow, spec: WorkflowSpec) -> dict[str, SourceSpec]:
    """By metric: the folder's sources whose address came from Slack, though the rest may be edited since."""
    exported = (each for agreement in workflow.exported.values() for each in sources_in(agreement).values())
    from_slack = {each.address for each in (*set_in_slack(workflow).values(), *exported)}
    from_slack -= {each.address for each in sources_in(workflow.applied).values()}
    return {name: source for name, source in sources_of(spec).items() if source.address in from_slack}


def require_none(workflow: Workflow, sources: dict[str, SourceSpec]) -> None:
    if sources:
        cause = (
            f"{workflow.name} has an address that was set in Slack. Once applied it is yours, and "
            f"{AS_THE_OPERATORS}; check it, and then apply with --force."
        )
        raise Conflict("\n".join([cause, *listed(sources)]))


def listed(sources: dict[str, SourceSpec]) -> list[str]:
    return [f"  metrics.{name}.source: {mask(source.address)}" for name, source in sources.items()]
