"""The real SDK against the stand-in's Web API."""

import json
from datetime import timedelta

import aiohttp
import pytest
from freezegun import freeze_time
from slack_sdk.errors import SlackApiError

from sandbox.api.methods import METHODS
from tests.sandbox.kit import actions, button, chart, field, form, option, plain, section


async def error_of(call):
    with pytest.raises(SlackApiError) as refusal:
        await call
    return refusal.value.response["error"]


def post(client, **args):
    return client.chat_postMessage(**{"channel": "CGOALS", "text": "hi", **args})


def test_the_method_table_agrees_with_slack(data):
    for name, method in METHODS.items():
        facts = json.loads((data / "slack" / "methods" / f"{name}.json").read_text())
        assert method.required == set(facts["required"]) - {"token"}, name
        assert method.required | method.optional == set(facts["arguments"]) - {"token"}, name
        assert method.scopes == set(facts["bot_scopes"]), name


async def test_tokens_are_checked(slack, client):
    assert "chat:write" in (await client.auth_test()).headers["x-oauth-scopes"].split(",")
    assert await error_of(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await error_of(client.apps_connections_open(app_token=slack.bot_token)) == "not_allowed_token_type"


@pytest.mark.parametrize(
    ("method", "args", "error"),
    [
        ("reactions.add", {}, "unknown_method"),
        ("chat.postMessage", {"text": "hi"}, "invalid_arguments"),
        ("chat.postMessage", {"channel": "CGOALS", "text": "hi", "colour": "red"}, "invalid_arguments"),
        ("chat.postMessage", {"channel": "CGOALS"}, "no_text"),
        ("chat.update", {"channel": "CGOALS", "ts": "1.0", "text": "x" * 4001}, "msg_too_long"),
        ("conversations.history", {"channel": "CGOALS", "cursor": "nonsense"}, "invalid_cursor"),
        ("conversations.open", {"users": "UANA,UBEN"}, "missing_scope"),
        ("views.open", {"trigger_id": "made.up", "view": form()}, "invalid_trigger_id"),
        ("views.open", {"view": form(title="x" * 25)}, "invalid_arguments"),
        ("views.open", {"view": form({"type": "markdown", "text": "hi"})}, "invalid_arguments"),
        (
            "views.open",
            {"view": {"type": "modal", "title": plain("A"), "blocks": [field("B")]}},
            "invalid_arguments",
        ),
        ("views.open", {"view": form(chart())}, "invalid_arguments"),
        ("views.open", {"view": form(*[section("x" * 3000)] * 90)}, "view_too_large"),
    ],
)
async def test_a_malformed_call_is_refused_and_listed(slack, client, method, args, error):
    assert await error_of(client.api_call(method, json=args)) == error
    assert [(call.method, call.error) for call in slack.refused] == [(method, error)]


BAD_BLOCKS = {
    "empty text": [section("")],
    "long text": [section("x" * 3001)],
    "too many": [section("x")] * 51,
    "unknown field": [section("x", colour="red")],
    "null field": [actions(button("Go", style=None))],
    "long label": [actions(button("x" * 76))],
    "no elements": [actions()],
    "same action id": [actions(button("A"), button("B"))],
    "same block id": [field("A"), field("A")],
    "mrkdwn header": [section("x") | {"type": "header"}],
    "text input among actions": [actions({"type": "plain_text_input"})],
    "three charts": [chart()] * 3,
    "21 points": [chart([str(day) for day in range(21)])],
    "13 series": [chart(names="abcdefghijklm")],
    "long chart title": [chart(title="x" * 51)],
    "chart title as an object": [chart(title=plain("Sales"))],
    "long point label": [chart(["x" * 21])],
    "long series name": [chart(names=["x" * 21])],
    "same series name": [chart(names="aa")],
    "same category": [chart(["Mon", "Mon"])],
    "gap in a series": [chart(["Mon"], categories=["Mon", "Tue"])],
    "value as text": [chart(value="1")],
    "unknown chart": [chart(kind="scatter")],
    "foreign initial option": [
        field("A", "static_select", options=[option("B")], initial_option=option("C"))
    ],
}


@pytest.mark.parametrize("fault", BAD_BLOCKS)
async def test_bad_blocks_are_refused(slack, client, fault):
    assert await error_of(post(client, blocks=BAD_BLOCKS[fault])) == "invalid_blocks"
    assert slack.messages("CGOALS") == []


async def test_a_custom_name_needs_its_scope(slack, client):
    await post(client, username="Substack Pulse")
    slack.scopes.remove("chat:write.customize")
    assert await error_of(post(client, username="Substack Pulse")) == "missing_scope"
    assert [message.username for message in slack.messages("CGOALS")] == ["Substack Pulse"]


async def test_closed_doors_are_errors_but_not_the_apps_fault(slack, client):
    slack.add_channel("COPEN", "open", bot_is_member=False)
    slack.add_channel("CSECRET", "secret", private=True, bot_is_member=False)
    slack.channels["CGOALS"].archived = slack.users["UBEN"].deleted = True
    assert await error_of(post(client, channel="COPEN")) == "not_in_channel"
    assert await error_of(post(client, channel="CSECRET")) == "channel_not_found"
    assert await error_of(post(client)) == "is_archived"
    assert await error_of(client.conversations_open(users="UBEN")) == "user_disabled"
    assert slack.refused == []


async def test_timestamps_follow_a_frozen_clock_and_still_increase(client):
    with freeze_time("2030-01-01", real_asyncio=True) as clock:
        stamps = [(await post(client))["ts"] for _ in range(2)]
        clock.tick(timedelta(days=1))
        stamps.append((await post(client))["ts"])
    assert stamps == ["1893456000.000000", "1893456000.000001", "1893542400.000000"]


async def test_history_pages_and_gives_metadata_only_when_asked(client):
    metadata = {"event_type": "posted", "event_payload": {"key": "k"}}
    stamps = [(await post(client, metadata=metadata))["ts"] for _ in range(4)]
    reply = (await post(client, thread_ts=stamps[0]))["ts"]
    pages = await client.conversations_history(channel="CGOALS", oldest=stamps[0], limit=2)
    found = [message async for page in pages for message in page["messages"]]
    assert [message["ts"] for message in found] == [stamps[2], stamps[1], stamps[3]]
    both_ends = await client.conversations_history(channel="CGOALS", oldest=stamps[0], latest=reply, limit=2)
    assert [message["ts"] for message in both_ends["messages"]] == [stamps[3], stamps[2]]
    assert found[0]["metadata"] == {"event_type": "posted"}
    thread = await client.conversations_replies(channel="CGOALS", ts=stamps[0], include_all_metadata=True)
    assert [(each["ts"], each.get("metadata")) for each in thread["messages"]] == [
        (stamps[0], metadata),
        (reply, None),
    ]


async def test_ordered_faults_strike_once_each(slack, client):
    slack.rate_limit("chat.postMessage", retry_after=7)
    slack.fail("chat.postMessage", "internal_error")
    slack.drop_reply("chat.postMessage")
    with pytest.raises(SlackApiError) as limited:
        await post(client)
    assert (limited.value.response.status_code, limited.value.response.headers["Retry-After"]) == (429, "7")
    assert await error_of(post(client)) == "internal_error"
    with pytest.raises(aiohttp.ClientError):
        await post(client, text="taken")
    await post(client, text="fine")
    assert [message.text for message in slack.messages("CGOALS")] == ["taken", "fine"]
    assert slack.refused == []


@pytest.mark.parametrize(
    ("block", "shown", "pings"),
    [
        (section("*Hi* <@UANA> in <#CGOALS>"), "Hi @Ana in #goals", ["<@UANA>"]),
        (section("&lt;!channel&gt; &amp;lt;"), "<!channel> &lt;", []),
        (section("@here"), "@here", ["<!here>"]),
        (section("@here", verbatim=True), "@here", []),
        (section("@\u200bhere"), "@here", []),
        (section("<https://a.test|bank> <https://b.test>"), "bank https://b.test", ["<https://a.test|bank>"]),
        (section("_<!date^1^{date_short_pretty}|1 Jan>_\n> a_b_c `*d*`"), "1 Jan\na_b_c *d*", []),
        ({"type": "header", "text": plain("<!here>")}, "<!here>", []),
        (
            {"type": "markdown", "text": "**See** [this](https://a.test)"},
            "See this",
            ["<https://a.test|this>"],
        ),
    ],
)
async def test_text_reads_as_in_slack(slack, client, block, shown, pings):
    await post(client, blocks=[block])
    [message] = slack.messages("CGOALS")
    assert (message.shown, message.pings) == (shown, pings)


async def test_the_notification_text_pings_though_blocks_hide_it(slack, client):
    await post(client, text="<!channel> @here", blocks=[actions(button("Go"))])
    [message] = slack.messages("CGOALS")
    assert (message.shown, message.buttons, message.pings) == ("Go", ["Go"], ["<!channel>"])
