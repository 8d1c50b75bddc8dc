"""What the app's manifest grants and subscribes to."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML


@dataclass(frozen=True)
class Manifest:
    bot_name: str
    command: str
    scopes: frozenset[str]
    events: frozenset[str]


@cache
def read_manifest() -> Manifest:
    manifest = YAML(typ="safe").load(Path(__file__).parent.parent / "manifest.yml")
    return Manifest(
        bot_name=manifest["features"]["bot_user"]["display_name"],
        command=manifest["features"]["slash_commands"][0]["command"],
        scopes=frozenset(manifest["oauth_config"]["scopes"]["bot"]),
        events=frozenset(manifest["settings"]["event_subscriptions"]["bot_events"]),
    )
