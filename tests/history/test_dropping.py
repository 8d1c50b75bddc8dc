"""A file dropped in Slack is previewed, asked about, and stored on a click."""

from datetime import timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from bot.imports.parse_worker import LONG
from tests.facts import Mentions
from tests.history.kit import counted, drop, export, imported
from tests.model.scripts import say
from tests.world import ANA, BEN, CHANNEL, CLEO, PULSE, SHARED

WEEK = export([6400, 6410, 6420, 6430, 6440, 6450, 6460, 6490])
TWO_QUESTIONS = "Date,Free,Paid\n01/02/2026,900,40\n01/03/2026,950,45\n"


async def goal_thread(world):
    await world.say(f"{PULSE} substack", channel=CHANNEL)
    return world.said


async def test_a_file_in_a_goals_thread_is_previewed_and_stored_only_on_a_click(world):
    letter = await world.goal()
    preview = await drop(world, WEEK, thread=await goal_thread(world))
    assert preview.shown == Mentions(
        "Ready to import",
        "Substack",
        "\nstats.csv",
        "8 days",
        "subscribers",
        "28 December 2026",
        "4 January 2027",
    )
    assert preview.shown == Mentions("4 January 2027", "6,490 subscribers")
    assert await counted(letter) == []

    assert await world.click(preview, "Import", user=BEN) == []
    assert preview.shown == Mentions("Imported stats.csv", "Substack")
    assert (len(await counted(letter)), (await letter.status())["value"]) == (8, 6490)
    assert (await world.command("log substack")).shown == Mentions("Imported stats.csv", "8 days")


async def test_what_is_open_is_asked_in_turn_and_can_be_changed_in_the_preview(world):
    letter = await world.goal()
    message = await drop(world, TWO_QUESTIONS)
    assert message.buttons == ["Free (such as 950)", "Paid (such as 45)", "Cancel"]
    await world.click(message, "Free (such as 950)")
    await world.click(message, "Month first: 2 January 2026")
    assert message.shown == Mentions("3 January 2026", "950 subscribers")
    await world.choose(message, "Paid (such as 45)")
    await world.click(message, "Import")
    assert await counted(letter) == [40, 45]


async def test_a_long_file_is_asked_about_previewed_and_refused_as_a_short_one_is(world):
    letter = await world.goal()
    rows = "".join(f"2027-01-0{day} 10:00:00,{day},40,{'a remark ' * 20}\n" for day in (3, 4, 5)) * 200
    content = f"Date,Free,Paid,Note\n{rows}"
    assert len(content) > LONG
    message = await drop(world, content)
    await world.click(message, next(each for each in message.buttons if each.startswith("Free")))
    assert message.shown == Mentions("Left out", "1 day", "future")
    await world.click(message, "Import")
    assert await counted(letter) == [3, 4]
    spoilt = await drop(world, content.replace("Free", "Subscribers") + "2027-01-02,about 7\n")
    assert spoilt.shown == Mentions("Line 602", "about 7", "not a number")


async def test_many_columns_are_offered_in_a_menu(world):
    await world.goal()
    names = [f"{'long name ' * 20}{'x' * place}" if place else "Readers" for place in range(150)]
    message = await drop(world, f"Date,{','.join(names)}\n2027-01-01{',7' * 150}\n")
    assert "first 100" in message.shown
    await world.choose(message, "Readers (such as 7)")
    assert "Import" in message.buttons


async def test_a_column_named_for_a_supporting_metric_goes_to_that_metric(world):
    letter = await world.goal(metrics={"subscribers": {}, "open_rate": {"kind": "rate"}})
    await imported(world, export(["41%", "43%"], column="Open rate"))
    assert (await counted(letter), await counted(letter, "open_rate")) == ([], [41, 43])


async def test_with_several_goals_a_bare_file_asks_which(world):
    await world.goal()
    shop = await world.goal("shop")
    await world.say("status substack")
    [preview] = await world.click(await drop(world, WEEK), "Shop")
    await world.click(preview, "Import")
    assert len(await counted(shop)) == 8


async def test_a_mention_that_names_the_goal_gets_only_the_preview(world):
    await world.goal()
    assert "Import" in (await drop(world, WEEK, text=f"{PULSE} substack", channel=CHANNEL)).buttons


async def test_a_command_sent_with_a_file_is_carried_out_too(world):
    letter = await world.goal()
    replies = await world.say("report 12", attach={"stats.csv": WEEK.encode()})
    assert ([each.buttons[0] for each in replies], await counted(letter)) == (["Import", "Undo"], [12])


async def test_a_caption_costs_no_turn_and_a_question_beside_a_file_gets_one(model, world):
    await world.goal()
    model.on("talk", say("They count once you click Import."))
    await drop(world, WEEK, text="our history")
    assert model.asked("talk") == []
    preview, reply = await world.say("Do these count?", attach={"stats.csv": WEEK.encode()})
    assert ("Import" in preview.buttons, reply.shown) == (True, "They count once you click Import.")


async def test_a_picture_in_a_goals_thread_is_left_alone(world):
    await world.goal()
    assert await world.say("", attach={"chart.png": b"\x89PNG"}, thread=await goal_thread(world)) == []


async def test_only_those_who_steer_the_goal_can_send_or_import_a_file(world):
    letter = await world.goal()
    thread = await goal_thread(world)
    refused = await drop(world, WEEK, user=CLEO, thread=thread)
    assert [call for call in world.slack.calls if call.method == "files.info"] == []
    [late] = await world.click(await drop(world, WEEK, thread=thread), "Import", user=CLEO)
    for reply in (refused, late):
        assert (reply.only_for, reply.shown == Mentions("import history", "ask @Ana")) == (CLEO, True)
    assert await counted(letter) == []


@pytest.mark.parametrize(("private", "channel"), [(True, CHANNEL), (False, SHARED)])
async def test_a_preview_that_the_channel_may_not_see_comes_by_dm(world, private, channel):
    await world.goal(private=private)
    replies = await world.say(f"{PULSE} substack", attach={"a.csv": WEEK.encode()}, channel=channel)
    assert [each.channel for each in replies if not each.only_for] == [world.slack.dm(ANA)]
    assert "Import" in world.dms()[-1].buttons


async def test_a_click_on_a_preview_that_has_since_changed_imports_nothing(world):
    letter = await world.goal()
    message = await drop(world, "Date,Subscribers,Paid\n2027-01-01,900,40\n")
    [block] = [each for each in message.blocks if each["type"] == "actions"]
    await world.choose(message, "Paid (such as 40)")
    await world.slack.operate(ANA, message, block, block["elements"][0])
    await world.settle()
    assert "just changed" in world.slack.ephemerals(ANA)[-1].shown
    assert await counted(letter) == []


async def test_cancel_stores_nothing(world):
    letter = await world.goal()
    preview = await drop(world, WEEK)
    await world.click(preview, "Cancel")
    assert (preview.buttons, await counted(letter)) == ([], [])


async def test_a_file_that_cannot_be_read_says_why_and_its_words_stay_text(world):
    await world.goal()
    reply = await drop(world, WEEK + "2027-01-05,<!channel>\n", name="<!here> *x*.csv")
    assert reply.shown == Mentions("Line 10", "<!channel>", "not a number")
    assert reply.pings == []


@pytest.mark.parametrize("step", ["files.info", "download"])
async def test_a_file_that_slack_cannot_serve_yet_is_read_after_a_restart(world, step):
    await world.goal()
    world.slack.rate_limit(step, retry_after=600)
    message = await drop(world, WEEK)
    assert message.shown.startswith("Reading stats.csv")
    await world.restart()
    assert "Import" in message.buttons


async def test_a_file_dropped_while_pulse_was_down_is_caught_up(world):
    await world.goal()
    await world.stop()
    await world.slack.say(ANA, world.slack.dm(ANA), "", attach={"stats.csv": WEEK.encode()})
    await world.restart(after=timedelta(hours=1))
    await world.wait(minutes=1)
    assert ["Import" in each.buttons for each in world.news()].count(True) == 1


@pytest.mark.parametrize(
    ("facts", "said"),
    [({"is_external": True}, "kept outside Slack"), ({"size": 20_000_001}, "over 20 MB")],
)
async def test_a_file_that_is_not_worth_fetching_is_refused_from_its_description(world, facts, said):
    await world.goal()
    message = await drop(world, TWO_QUESTIONS)
    world.said.files[0].extra |= facts
    await world.click(message, "Free (such as 950)")
    assert said in message.shown


async def test_a_file_deleted_before_it_is_read_again_says_so(world):
    await world.goal()
    message = await drop(world, TWO_QUESTIONS)
    world.said.files[0].deleted = True
    await world.click(message, "Free (such as 950)")
    assert "deleted from Slack" in message.shown


async def test_nothing_is_fetched_from_another_host(world):
    asked = []

    async def elsewhere(request):
        asked.append(request)
        return web.Response(text=WEEK)

    app = web.Application()
    app.router.add_get("/stats.csv", elsewhere)
    await world.goal()
    message = await drop(world, TWO_QUESTIONS)
    async with Server(app) as server:
        world.said.files[0].extra["url_private_download"] = str(server.make_url("/stats.csv"))
        await world.click(message, "Free (such as 950)")
    assert (asked, "would not hand" in message.shown) == ([], True)


async def test_a_missing_scope_is_named_and_the_file_can_be_tried_again(world):
    await world.goal()
    world.slack.fail("files.info", "missing_scope")
    message = await drop(world, WEEK)
    assert "/pulse doctor" in message.shown
    await world.click(message, "Try again")
    assert "Import" in message.buttons


async def test_a_second_preview_of_one_file_does_not_claim_to_have_imported_it(world):
    letter = await world.goal()
    first, second = await drop(world, WEEK), await drop(world, WEEK)
    for preview in (first, second):
        await world.click(preview, "Import")
    assert second.shown == Mentions("Nothing new", "stats.csv", "8 days")
    assert ("Imported" in second.shown + second.text, second.buttons) == (False, [])
    assert len(await counted(letter)) == 8


async def test_a_long_import_says_that_the_status_charts_less_and_how_to_see_it_all(world):
    await world.goal(metrics={"subscribers": {"target": 9000, "by": "2027-06-30"}})
    receipt = await imported(world, export(range(6000, 6180)))
    assert "/pulse chart substack subscribers 180d" in receipt.shown
    assert "Earlier days are left out" in str((await world.command("status substack")).blocks)
    assert "since 9 July" in (await world.command("chart substack subscribers 180d")).shown
