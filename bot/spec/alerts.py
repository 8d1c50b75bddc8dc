"""Where a workflow's alarms go, besides its owner."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from bot.spec.values import Line, Section, secret_shaped, shaped

OFF = "off"
MOST_SERVICES = 10


def _read_off(value: object) -> object:
    return OFF if str(value).strip().lower() in (OFF, "no", "false", "none") else value


def _as_list(value: object) -> object:
    """An Apprise address can hold commas, so one that stands alone is not split."""
    return [] if _read_off(value) == OFF else [value] if isinstance(value, str) else value


ChannelId = Annotated[
    str,
    shaped(
        r"[CG][A-Z0-9]{2,30}|off",
        "is not a channel’s id such as C012ABCDEF; copy it from the foot of the channel’s details",
    ),
]
# Either may be a secret, so their errors do not repeat them.
WebhookAddress = Annotated[
    Line,
    secret_shaped(
        r"(?i:https?://[^\s/]|\$\{)\S*|off", "it is not an address; start it with https:// or ${NAME}."
    ),
]
AppriseAddress = Annotated[
    Line,
    secret_shaped(
        r"(\w+://|\$\{).+", "it is not an Apprise URL; write one such as ntfy://topic, or ${NAME}."
    ),
]


class AlertsSpec(Section):
    """A key that is left out takes the operator's default, and `off` takes none."""

    channel: Annotated[ChannelId, BeforeValidator(_read_off)] | None = None
    webhook: Annotated[WebhookAddress, BeforeValidator(_read_off)] | None = None
    apprise: (
        Annotated[list[AppriseAddress], Field(max_length=MOST_SERVICES), BeforeValidator(_as_list)] | None
    ) = None
