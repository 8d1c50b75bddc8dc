"""The webhook connector's part of workflow.yml. Its two keys stand at the step's own level."""

import re
from typing import Annotated

from bot.spec.connectors import RemoteSpec
from bot.spec.values import Line, shaped

Address = Annotated[
    Line, shaped(r"(?i:https?://[^\s/]|\$\{)\S*", "is not an address; start it with https:// or ${NAME}")
]
HeaderName = Annotated[
    Line,
    shaped(r"[A-Za-z0-9_-]+", "cannot name a header; use letters, digits and -"),
    shaped(r"(?i)(?!webhook-|content-|transfer-encoding$).*", "is a header that Pulse sets; remove it"),
]


class WebhookSpec(RemoteSpec):
    connector = "webhook"

    address: str
    headers: dict[str, str]

    def in_words(self) -> str:
        # The rest of such an address is often all that guards it.
        host = re.split(r"[/?#]", self.address.split("://", 1)[-1])[0].rpartition("@")[2]
        return f"a webhook to {host}"

    @property
    def may_name_secrets(self) -> list[str]:
        return [self.address, *self.headers.values()]
