"""What the services that a workflow uses need, in order to reach Pulse."""

from collections.abc import Iterator

from sqlmodel import col, or_

from bot.config.settings import Settings
from bot.lib import phrases
from bot.spec import WorkflowSpec
from bot.spec.alerts import OFF
from bot.spec.steps import CONNECTOR_KEYS
from bot.spec.workflow import WATCHES
from storage.tables import Workflow

# Saves reading every stored spec: a key that is in use has text or a section after it, and not null.
MAY_USE_A_CONNECTOR = or_(
    *(
        col(Workflow.spec).contains(f'"{key}":{start}')
        for key in {*CONNECTOR_KEYS, *WATCHES}
        for start in '"{'
    )
)


def gets_signed_calls(spec: WorkflowSpec, settings: Settings) -> bool:
    has_alerts = spec.alerts.webhook not in (None, OFF)
    return has_alerts or bool(settings.pulse_callbacks) or any(step.webhook for step in spec.steps.values())


def needs(spec: WorkflowSpec, settings: Settings) -> Iterator[str]:
    hooks = [name for name, step in spec.steps.items() if step.webhook]
    if hooks and not settings.public:
        yield (
            f"The service behind {phrases.listed(hooks[:10])} must report to {settings.url}, which a cloud "
            "service cannot reach. If it is one, set PULSE_PUBLIC_URL, or each run will end as stuck."
        )
    for key, watch in spec.watches.items():
        if watch.hook_secret and settings.public:
            yield (
                f"{watch.connector}’s hook, in the settings of {watch.repo}, must send “{watch.hook_events}” "
                f"to {settings.url}/hooks/{key}/{spec.slug} with the secret in {watch.hook_secret}."
            )
        elif watch.token:
            yield f"Pulse asks {watch.connector} for the runs in {watch.repo}, which needs no public address."
        else:
            yield (
                f"{watch.connector}’s hook cannot reach {settings.url}, so no run in {watch.repo} is seen. "
                f"Set PULSE_PUBLIC_URL, or give {key} a token in workflow.yml and Pulse asks for them."
            )
