"""A real Bolt app, over the socket and over signed HTTP, as people use it."""

from datetime import timedelta

import pytest
from freezegun import freeze_time
from slack_sdk.errors import SlackApiError
from slack_sdk.webhook.async_client import AsyncWebhookClient

from sandbox.errors import Impossible, Incomplete, Malformed, NotAcknowledged
from tests.sandbox.kit import actions, button, chart, field, form, option, section


def record_events(app):
    heard = []

    async def listen(event, request):
        heard.append((event["type"], event["ts"], request.headers.get("x-slack-retry-num", ["0"])[0]))

    app.event("message")(listen)
    app.event("app_mention")(listen)
    return heard


async def command_payload(slack, app):
    payloads = []

    @app.command("/pulse")
    async def keep(ack, body):
        payloads.append(body)
        await ack()

    await slack.command("UANA", "CGOALS", "new")
    return payloads[0]


async def open_form(slack, app, view):
    await app.client.views_open(trigger_id=(await command_payload(slack, app))["trigger_id"], view=view)


async def test_a_mention_arrives_twice_and_again_as_a_retry(slack, app):
    heard = record_events(app)
    said = await slack.say("UANA", "CGOALS", "<@UBOT> hi")
    await slack.redeliver()
    assert heard == [(kind, said.ts, retry) for retry in "01" for kind in ("message", "app_mention")]


async def test_the_app_hears_nothing_of_a_channel_that_it_is_not_in(slack, app):
    heard = record_events(app)
    slack.channels["CGOALS"].bot_is_member = False
    await slack.say("UANA", "CGOALS", "hello")
    assert heard == []


async def test_with_no_app_a_message_stays_in_history_and_a_command_fails(slack):
    said = await slack.say("UANA", "CGOALS", "anyone?")
    assert slack.messages("CGOALS") == [said]
    with pytest.raises(NotAcknowledged):
        await slack.command("UANA", "CGOALS", "help")


async def test_a_wrong_signature_is_not_acknowledged(slack, http_app):
    slack.signing_secret = "another"
    with pytest.raises(NotAcknowledged, match="401"):
        await slack.say("UANA", "CGOALS", "hello")


@pytest.mark.parametrize("interruption", ["cut_socket", "refresh_socket"])
async def test_the_sdk_reconnects(slack, socket_app, interruption):
    heard = record_events(socket_app)
    await getattr(slack, interruption)()
    await slack.connected()
    said = await slack.say("UANA", "CGOALS", "still there?")
    assert heard == [("message", said.ts, "0")]


async def test_a_click_on_a_private_answer_can_replace_it(slack, app):
    @app.command("/pulse")
    async def offer(ack):
        await ack(text="Sure?", blocks=[actions(button("Yes", value="7"))])

    @app.action("press")
    async def pressed(ack, body, respond):
        await respond(
            f"{body['actions'][0]['value']} {body['container']['is_ephemeral']} {'message' in body}"
        )
        await ack()

    answer = await slack.command("UANA", "CGOALS", "pause")
    for user, label in [("UBEN", "Yes"), ("UANA", "No")]:
        with pytest.raises(Impossible):
            await slack.click(user, answer, label)
    await slack.click("UANA", answer, "Yes")
    assert [message.shown for message in slack.ephemerals("UANA")] == ["7 True False"]


async def test_a_response_url_takes_five_posts_within_half_an_hour(slack, socket_app):
    with freeze_time("2027-03-01", real_asyncio=True) as clock:
        often = AsyncWebhookClient((await command_payload(slack, socket_app))["response_url"])
        assert [(await often.send(text="hi")).status_code for _ in range(6)] == [200] * 5 + [404]
        clock.tick(timedelta(minutes=31))
        assert "expired_url" in (await often.send(text="hi")).body


@pytest.mark.parametrize(("seconds", "error"), [(3, "exchanged_trigger_id"), (0, "expired_trigger_id")])
async def test_a_trigger_works_once_and_briefly(slack, socket_app, client, seconds, error):
    slack.grants.trigger_seconds = seconds
    trigger = (await command_payload(slack, socket_app))["trigger_id"]
    with pytest.raises(SlackApiError, match=error):
        for _ in range(2):
            await client.views_open(trigger_id=trigger, view=form())


async def test_a_form_is_checked_by_the_client_and_then_by_the_app(slack, app):
    saved = {}

    @app.view("form")
    async def save(ack, view):
        saved.update({block: held["value"] for block, held in view["state"]["values"].items()})
        if saved["name"]["value"] == "taken":
            await ack(response_action="errors", errors={"name": "That name is taken."})
        else:
            await ack()

    kinds = [option("Level"), option("Count")]
    target = field("Target", "number_input", is_decimal_allowed=False, initial_value="5")
    await open_form(slack, app, form(field("Name"), field("Kind", "radio_buttons", options=kinds), target))
    with pytest.raises(Incomplete) as held_back:
        await slack.submit("UANA", {"Kind": "Count"})
    assert list(held_back.value.errors) == ["name"]
    assert await slack.submit("UANA", {"Name": "taken"}) == {"name": "That name is taken."}
    assert await slack.submit("UANA", {"name": "free"}) == {}
    assert (saved["kind"]["selected_option"], saved["target"]["value"]) == (option("Count"), "5")
    assert slack.modal("UANA") is None


async def test_modals_stack_three_deep(slack, socket_app):
    @socket_app.view("form")
    async def deeper(ack):
        await ack(response_action="push", view=form(title="Deeper"))

    await open_form(slack, socket_app, form())
    await slack.submit("UANA")
    await slack.submit("UANA")
    with pytest.raises(Malformed, match="push_limit_reached"):
        await slack.submit("UANA")
    slack.close_modal("UANA")
    assert [view.title for view in slack.modals["UANA"]] == ["Form", "Deeper"]


async def test_home_is_published_and_its_menu_reaches_the_app(slack, app):
    @app.event("app_home_opened")
    async def show(event, client):
        menu = {"type": "overflow", "action_id": "more", "options": [option("Pause")]}
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": [actions(menu)]})

    @app.action("more")
    async def chosen(ack, body, action, client):
        blocks = [section(action["selected_option"]["value"])]
        await client.views_update(view_id=body["view"]["id"], view={"type": "home", "blocks": blocks})
        await ack()

    await slack.open_home("UANA")
    await slack.choose("UANA", slack.home("UANA"), "Pause")
    assert slack.home("UANA").shown == "pause"


async def test_a_workspace_without_charts_drops_an_ack_that_has_one(slack, app):
    @app.command("/pulse")
    async def answer(ack):
        await ack(text="Sales", blocks=[chart()])

    assert await slack.command("UANA", "CGOALS", "status")
    slack.refuses_charts = True
    assert await slack.command("UANA", "CGOALS", "status") is None
    assert (len(slack.ephemerals("UANA")), slack.refused) == (1, [])
