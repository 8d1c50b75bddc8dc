"""Pulse against what Slack publishes: its recordings, its manifest schema and its scopes."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
MANIFEST = YAML(typ="safe").load(ROOT / "manifest.yml")
SCOPES = set(MANIFEST["oauth_config"]["scopes"]["bot"])
EVENTS = set(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
SOURCE = "\n".join(file.read_text() for part in ("handlers", "jobs") for file in (ROOT / part).rglob("*.py"))
METHODS = set(re.findall(r'"((?:apps|auth|blocks|chat|conversations|files|users|views)\.[\w.]+)"', SOURCE))
# These are needed for what a method is given, or for no method at all.
OTHER_USES = {"chat:write.customize": '"username"', "commands": "app.command("}
ENVELOPES = {"event_callback": "events_api", "block_actions": "interactive", "view_submission": "interactive"}


def read(data, name):
    return json.loads((data / "slack" / name).read_text())


def test_the_manifest_passes_slacks_schema(data):
    jsonschema.validate(MANIFEST, read(data, "manifest.schema.json"))


def test_the_manifest_subscribes_to_just_the_events_that_are_listened_for():
    assert {event.partition(".")[0] for event in EVENTS} == set(re.findall(r'app\.event\("(\w+)"', SOURCE))


def test_the_manifest_has_every_scope_that_is_needed_and_no_other(data):
    by_event = read(data, "event_scopes.json")
    needs = {method: set(read(data, f"methods/{method}.json")["bot_scopes"]) for method in METHODS}
    # Slack's list misspells the scope of app_mention.
    needs |= {event: {scope.replace(".read", ":read") for scope in by_event[event]} for event in EVENTS}
    assert {"chat.postMessage", "views.push"} < METHODS
    assert [use for use, any_of in needs.items() if any_of and not any_of & SCOPES] == []
    others = {scope for scope, sign in OTHER_USES.items() if sign in SOURCE}
    assert SCOPES - set().union(*needs.values()) == others


async def replay(world, recording):
    """Sends each payload in a recording, in the workspace that it names, and gives the acknowledgements."""
    slack, acks = world.slack, {}
    text = json.dumps(recording).replace(recording["botUserId"], slack.bot_user_id)
    for user in set(re.findall(r"U00FAKEUSER\d", text)):
        slack.add_user(user, "Recorded")
    for channel in set(re.findall(r"C00FAKECHAN\d", text)):
        slack.add_channel(channel, "recorded")
    for name, payload in json.loads(text).items():
        if not isinstance(payload, dict) or not {"type", "command"} & set(payload):
            continue
        if "response_url" in payload:
            payload["response_url"] = f"{slack.origin}/respond/recorded"
        # Two of the recordings share a trigger, which would make the second a retry.
        if "trigger_id" in payload:
            payload["trigger_id"] += name
        acks[name] = await slack.send_payload(ENVELOPES.get(payload.get("type"), "slash_commands"), payload)
        await world.settle()
    return acks


@pytest.mark.parametrize("socket", [False, True], ids=["http", "socket"])
async def test_every_recording_is_acknowledged_and_only_what_is_for_pulse_is_answered(
    stopped_world, data, socket
):
    world = stopped_world
    await world.start(socket=socket)
    await world.goal()
    files = sorted((data / "slack" / "payloads").glob("*.json"))
    assert files
    for file in files:
        recording = json.loads(file.read_text())
        world.slack.calls.clear()
        acks = await replay(world, recording)
        posts = [call.args for call in world.slack.calls if call.method.startswith("chat.")]
        mentions = [recording["mention"]["event"]] if "mention" in recording else []
        assert [(post["thread_ts"], post["text"]) for post in posts] == [
            (event["ts"], "Which goal do you mean?") for event in mentions
        ]
        assert {name: ack.get("text") for name, ack in acks.items() if ack} == {
            name: "What Pulse can do" for name in recording if "command" in recording[name]
        }
