"""Where a goal's alarms go besides its people: as its settings say, or else as the operator's do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.config.settings import Settings
from bot.spec import WorkflowSpec
from bot.spec.alerts import OFF
from bot.spec.bodies import fingerprint_of
from storage.tables import AlertVia

# How the mark of one of the operator's addresses starts. The address is a secret, and is never stored.
DEFAULT = "default:"


class Destination(NamedTuple):
    via: AlertVia
    address: str

    @property
    def lane(self) -> str:
        return f"{self.via}:{fingerprint_of(self.address)[:16]}"

    @property
    def is_default(self) -> bool:
        return self.address.startswith(DEFAULT)


def defaults_in(settings: Settings) -> dict[Destination, str]:
    """The operator's destinations, each with its real address."""
    secrets = {AlertVia.WEBHOOK: settings.pulse_alert_webhook, AlertVia.APPRISE: settings.pulse_alert_apprise}
    found = {
        Destination(via, DEFAULT + fingerprint_of(address)): address
        for via, secret in secrets.items()
        for address in (secret.get_secret_value().split() if secret else ())
    }
    if (channel := settings.pulse_alert_channel) and channel != OFF:
        found[Destination(AlertVia.CHANNEL, channel)] = channel
    return found


def destinations_of(spec: WorkflowSpec, defaults: Mapping[str, Sequence[str]]) -> list[Destination]:
    """A private goal is in no channel, and goes only where its own settings say."""
    alerts = spec.alerts
    own = {
        AlertVia.CHANNEL: [] if spec.private else alerts.channel and [alerts.channel],
        AlertVia.WEBHOOK: alerts.webhook and [alerts.webhook],
        AlertVia.APPRISE: alerts.apprise,
    }
    return [
        Destination(via, address)
        for via, stated in own.items()
        for address in dict.fromkeys(
            defaults.get(via, ()) if stated is None and not spec.private else stated or ()
        )
        if address != OFF
    ]


def in_words(destination: Destination) -> str:
    """Names a webhook or a service without its address, which may be a secret."""
    via, address = destination
    if destination.is_default:
        return f"PULSE_ALERT_{via.upper()}"
    if address.startswith("${"):
        return f"the {'webhook' if via is AlertVia.WEBHOOK else 'service'} {address.partition('}')[0]}}}"
    return "its webhook" if via is AlertVia.WEBHOOK else f"its {address.partition(':')[0]} service"
