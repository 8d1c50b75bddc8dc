"""The doctor's look at whether each source has the secrets that it names. It fetches nothing."""

from sqlmodel import Session, col

from bot.spec.source_steps import sources_of
from bot.workflows.queries import active, spec_of
from handlers.doctor.findings import Finding, Health
from jobs.commands.environment import with_secrets
from pulse.errors import Refusal
from storage.tables import Workflow

MOST_NAMED = 10


def examine_sources(tx: Session) -> list[Finding]:
    naming = active().where(col(Workflow.spec).contains('"source":{'), col(Workflow.spec).contains("${"))
    # By what is wrong: the sources that it stops.
    stopped: dict[str, list[str]] = {}
    for workflow in tx.exec(naming.order_by(col(Workflow.slug))):
        # An admin reads this in Slack too, and need not know of a private goal.
        goal = "a private goal" if workflow.private else workflow.slug
        for name, source in sources_of(spec_of(workflow)).items():
            try:
                with_secrets(" ".join(source.may_name_secrets))
            except Refusal as refusal:
                stopped.setdefault(str(refusal), []).append(goal if workflow.private else f"{name} in {goal}")
    return [
        Finding("Sources", Health.BROKEN, f"{cause} It is needed for {_some(sources)}.")
        for cause, sources in list(stopped.items())[:MOST_NAMED]
    ]


def _some(sources: list[str]) -> str:
    return sources[0] + f" and {len(sources) - 1:,} more" * (len(sources) > 1)
