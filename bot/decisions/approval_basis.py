"""What an approval was given against, so that a change can void it."""

from bot.spec.actions import Action, EditPlan, Fix, SetSoul, SetTarget, StartRun
from bot.spec.bodies import fingerprint_of
from bot.workflows.queries import spec_of
from storage.tables import Workflow


def basis(workflow: Workflow, action: Action) -> str:
    """A fingerprint of what the action was prepared against. Once that changes, an approval is void."""
    spec = spec_of(workflow)
    match action:
        case StartRun() | EditPlan() | Fix(to_builder=True):
            return f"revision {workflow.plan_revision}"
        case SetTarget():
            return fingerprint_of(f"{spec.primary} {spec.metrics.get(spec.primary or '')!r}")
        case SetSoul():
            return fingerprint_of(workflow.soul)
    return ""
