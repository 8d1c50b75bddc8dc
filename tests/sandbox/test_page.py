"""The page in real Chromium, with a small Bolt app behind it."""

import re

import pytest
from freezegun import freeze_time
from playwright.async_api import expect

from tests.sandbox.kit import actions, button, chart, field, form, option, plain, section


@pytest.fixture
def heard(socket_app):
    events = []

    async def listen(event):
        events.append(event)

    for name in ("message", "app_mention"):
        socket_app.event(name)(listen)
    return events


@pytest.fixture
async def tab(page, slack, heard):
    await page.goto(slack.page_url)
    await expect(page.get_by_role("heading", name="#goals")).to_be_visible()
    return page


async def send(tab, text, box="Message #goals"):
    await tab.get_by_role("textbox", name=box).fill(text)
    await tab.keyboard.press("Enter")


def post(client, *blocks, **args):
    return client.chat_postMessage(channel="CGOALS", text="hi", blocks=list(blocks), **args)


def open_by_command(app, view):
    @app.command("/pulse")
    async def show(ack, body, client):
        await client.views_open(trigger_id=body["trigger_id"], view=view)
        await ack()


async def test_a_mention_is_completed_sent_and_answered_in_a_thread(slack, client, heard, tab):
    await send(tab, "@pu")
    await tab.keyboard.type("is 1 < 2?\n")
    await slack.until(lambda: slack.messages("CGOALS"))
    [asked] = slack.messages("CGOALS")
    await post(client, section("*Yes*"), thread_ts=asked.ts, username="Substack Pulse")
    await tab.get_by_role("link", name="1 reply").click()
    await expect(tab.get_by_role("article", name="Substack Pulse")).to_contain_text("Yes")
    await send(tab, "thanks", box="Reply")
    await expect(tab.get_by_role("link", name="2 replies")).to_be_visible()
    assert [each["text"] for each in heard if each["type"] == "app_mention"] == ["<@UBOT> is 1 &lt; 2?"]


async def test_a_command_is_answered_privately_and_not_in_a_thread(slack, socket_app, tab):
    @socket_app.command("/pulse")
    async def answer(ack, command):
        await ack(f"You said {command['text']}")

    await send(tab, "/pulse list")
    await expect(tab.get_by_role("article")).to_contain_text(re.compile("Only visible to you.*You said list"))
    await tab.get_by_label("You are").select_option("UBEN")
    await expect(tab.get_by_role("article")).to_have_count(0)
    await send(tab, "hello")
    await tab.get_by_role("link", name="Reply in thread").click()
    await send(tab, "/pulse list", box="Reply")
    await expect(tab.get_by_role("alert")).to_contain_text("not supported in threads")
    await expect(tab.get_by_role("textbox", name="Reply")).to_have_value("/pulse list")
    assert [message.user for message in slack.posted["CGOALS"].values()] == ["UBEN"]


async def test_every_kind_of_input_reaches_the_app_and_errors_come_back(socket_app, tab):
    saved = {}

    @socket_app.view("form")
    async def save(ack, view):
        saved.update(
            {name: list(held["value"].values())[1] for name, held in view["state"]["values"].items()}
        )
        refusal = {"response_action": "errors", "errors": {"name": "That name is taken."}}
        await ack(**refusal if saved["name"] == "taken" else {})

    choices = [option("Red"), option("Blue")]
    view = form(
        field("Name"),
        field("Target", "number_input", is_decimal_allowed=True, initial_value="5"),
        field("Menu", "static_select", options=choices, initial_option=choices[0]),
        field("One", "radio_buttons", options=choices),
        field("Many", "checkboxes", options=choices, initial_options=choices[:1]),
        field("Day", "datepicker"),
        field("Hour", "timepicker"),
        field("Owner", "users_select"),
        field("Team", "multi_users_select", initial_users=["UANA"]),
    )
    open_by_command(socket_app, view)
    await send(tab, "/pulse new")
    dialog = tab.get_by_role("dialog", name="Form")
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog.get_by_text("Please complete this required field.")).to_have_count(5)
    for label, typed in {"Name": "taken", "Day": "2027-03-31", "Hour": "09:30"}.items():
        await dialog.get_by_label(label).fill(typed)
    for label, chosen in {"Menu": "Blue", "Owner": "Ben", "Team": "Ben"}.items():
        await dialog.get_by_label(label).select_option(label=chosen)
    await dialog.get_by_role("button", name="Remove Ana").click()
    await dialog.get_by_role("radio", name="Red").check()
    await dialog.get_by_role("checkbox", name="Blue").check()
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog.get_by_role("alert")).to_have_text("That name is taken.")
    await dialog.get_by_label("Name").fill("free")
    await tab.keyboard.press("Enter")
    await expect(dialog).to_have_count(0)
    assert saved == {
        "name": "free",
        "target": "5",
        "menu": option("Blue"),
        "one": option("Red"),
        "many": choices,
        "day": "2027-03-31",
        "hour": "09:30",
        "owner": "UBEN",
        "team": ["UBEN"],
    }


async def test_typing_outlives_an_update_and_a_pushed_view(slack, socket_app, client, tab):
    @socket_app.action("press")
    async def deeper(ack, body):
        await client.views_push(trigger_id=body["trigger_id"], view=form(section("More"), title="Deeper"))
        await ack()

    open_by_command(socket_app, form(field("Name")))
    await send(tab, "/pulse new")
    await tab.get_by_label("Name").fill("Sub")
    updated = form(section("New above"), field("Name"), actions(button("Details")))
    await client.views_update(view_id=slack.modal("UANA").id, view=updated)
    await expect(tab.get_by_text("New above")).to_be_visible()
    await tab.keyboard.type("stack")
    await tab.get_by_role("button", name="Details").click()
    await tab.get_by_role("dialog", name="Deeper").get_by_role("button", name="Cancel").click()
    await expect(tab.get_by_label("Name")).to_have_value("Substack")
    await tab.keyboard.press("Escape")
    await expect(tab.get_by_role("dialog")).to_have_count(0)


async def test_a_confirmed_button_and_a_menu_reach_the_app(socket_app, client, tab):
    pressed = []

    @socket_app.action(re.compile("press|more"))
    async def note(ack, action, respond):
        pressed.append(action.get("value") or action["selected_option"]["value"])
        await respond(text="Noted", replace_original=False)
        await ack()

    confirm = {key: plain(key.title()) for key in ("title", "text", "confirm", "deny")}
    menu = {"type": "overflow", "action_id": "more", "options": [option("Pause")]}
    await post(client, actions(button("Stop", value="stop", confirm=confirm), menu))
    for answer in ("Deny", "Confirm"):
        await tab.get_by_role("button", name="Stop").click()
        await tab.get_by_role("alertdialog").get_by_role("button", name=answer).click()
    await expect(tab.get_by_text("Noted")).to_have_count(1)
    await tab.get_by_role("button", name="More options").click()
    await tab.get_by_role("menuitem", name="Pause").click()
    await expect(tab.get_by_text("Noted")).to_have_count(2)
    assert pressed == ["stop", "pause"]


async def test_news_keeps_the_draft_and_the_place_of_a_reader_who_scrolled_up(slack, tab):
    for number in range(40):
        slack.post("CGOALS", "UBEN", text=f"Line {number}.")
    await expect(tab.get_by_text("Line 39.")).to_be_in_viewport()
    await tab.keyboard.type("half a thought")
    await tab.get_by_text("Line 0.").scroll_into_view_if_needed()
    slack.post("CGOALS", "UBEN", text="The latest")
    await expect(tab.get_by_text("The latest")).to_be_attached()
    await expect(tab.get_by_text("Line 0.")).to_be_in_viewport()
    await expect(tab.get_by_role("textbox")).to_have_value("half a thought")
    await expect(tab.get_by_role("textbox")).to_be_focused()


async def test_dates_follow_the_sandboxs_clock_and_the_viewers_zone(client, tab):
    formats = ["{date_short_pretty} at {time}", "{date_short}", "{ago}", "{nonsense}"]
    text = " / ".join(f"<!date^1803857400^{each}|fallback>" for each in formats)  # 28 February, 23:30 UTC
    with freeze_time("2027-03-01 12:00", real_asyncio=True):
        await post(client, section(f":warning: {text}"))
        shown = tab.get_by_role("article")
        await expect(shown).to_contain_text("⚠️ Today at 12:30 AM / Mar 1, 2027 / 12 hours ago / fallback")
        await tab.get_by_label("You are").select_option("UBEN")
        await expect(shown).to_contain_text("Yesterday at 11:30 PM / Feb 28, 2027")


async def test_markup_in_a_message_stays_text(client, tab):
    markup = "<img src=x onerror=alert(1)>"
    await post(client, section(f"{markup} <javascript:alert(1)|bad> <https://a.test|good>"), username=markup)
    shown = tab.get_by_role("article").locator(".blocks")
    await expect(shown).to_have_text(f"{markup} bad good")
    await expect(shown.get_by_role("link")).to_have_text(["good"])
    await expect(tab.locator("img[src=x]")).to_have_count(0)


async def test_the_guide_and_the_address_say_where_the_page_opens(slack, socket_app, page):
    @socket_app.event("app_home_opened")
    async def publish(event, client):
        blocks = [section(f"{event['user']} opened {event['tab']}")]
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": blocks})

    slack.opening, slack.tips = ("UBEN", slack.dm("UBEN")), ["Press *Accept*."]
    terminal = slack.terminal("send.py")
    await page.goto(slack.page_url)
    await expect(page.get_by_role("textbox", name="Message Pulse")).to_be_visible()
    await expect(page.get_by_label("You are")).to_have_value("UBEN")
    await expect(page.get_by_role("region", name="Things to try")).to_contain_text("Press Accept.")
    terminal.write("Waiting\n")
    await expect(page.get_by_role("log", name="send.py")).to_have_text("Waiting")

    await page.goto(f"{slack.page_url}#user=UANA&channel=home")
    await expect(page.get_by_role("region", name="Home")).to_have_text("UANA opened home")


async def test_the_page_says_when_the_sandbox_has_stopped(slack, page):
    await page.goto(slack.page_url)
    await send(page, "/pulse list")
    await expect(page.get_by_role("alert")).to_contain_text("The app has no socket open.")
    await slack.stop()
    await expect(page.get_by_role("status")).to_have_text("The sandbox has stopped.")


async def test_a_chart_is_drawn_and_its_words_stay_text(tab, client):
    await post(client, chart(names=["Sold", "<b>Aim</b>"]), chart(kind="bar", title="Refunds", value=-2))
    await expect(tab.get_by_role("img", name="Sales").locator("polyline")).to_have_count(2)
    await expect(tab.get_by_text("<b>Aim</b>", exact=True)).to_be_visible()
    await expect(tab.get_by_role("img", name="Refunds").locator("rect").last).to_be_visible()


# The page, and each part of it that can scroll, if that is wider than it has room for.
SCROLLS_SIDEWAYS = """() => [...document.querySelectorAll('*')].filter(part =>
    (part === document.documentElement || ['auto', 'scroll'].includes(getComputedStyle(part).overflowX))
    && part.scrollWidth > part.clientWidth
).map(part => part.className || part.tagName)"""


async def test_on_a_phone_nothing_scrolls_sideways_and_messages_have_the_whole_width(client, tab):
    await tab.set_viewport_size({"width": 320, "height": 640})
    posted = await post(client, section("https://example.com/" + "long" * 30), chart())
    await post(client, section("Yes"), chart(), thread_ts=posted["ts"])
    for link, pane in (("#goals", "main"), ("1 reply", ".thread"), ("Home", "main")):
        await tab.get_by_role("link", name=link).first.click()
        await expect(tab.locator(pane)).to_be_visible()
        assert await tab.evaluate(SCROLLS_SIDEWAYS) == []
        assert await tab.evaluate("pane => document.querySelector(pane).offsetWidth", pane) == 320
