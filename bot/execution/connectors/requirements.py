"""What the services that a workflow uses need, in order to reach Pulse."""

from collections.abc import Iterator

from bot.config.settings import Settings
from bot.lib import phrases
from bot.spec import WorkflowSpec


def gets_signed_calls(spec: WorkflowSpec, settings: Settings) -> bool:
    return bool(settings.pulse_callbacks) or any(step.webhook for step in spec.steps.values())


def needs(spec: WorkflowSpec, settings: Settings) -> Iterator[str]:
    hooks = [name for name, step in spec.steps.items() if step.webhook]
    if hooks and not settings.public:
        yield (
            f"The service behind {phrases.listed(hooks[:10])} must report to {settings.url}, which a cloud "
            "service cannot reach. If it is one, set PULSE_PUBLIC_URL, or each run will end as stuck."
        )
    if not spec.github:
        return
    if spec.github.hook_secret and settings.public:
        yield (
            f"GitHub’s hook, in the settings of {spec.github.repo}, must send “Workflow runs” to "
            f"{settings.url}/hooks/github/{spec.slug} with the secret in {spec.github.hook_secret}."
        )
    elif spec.github.token:
        yield f"Pulse asks GitHub for the runs in {spec.github.repo}, which needs no public address."
    else:
        yield (
            f"GitHub’s hook cannot reach {settings.url}, so no run in {spec.github.repo} is seen. "
            "Set PULSE_PUBLIC_URL, or give github a token in workflow.yml and Pulse asks for them."
        )
