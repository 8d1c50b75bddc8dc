"""Commands as buttons, reminders, drafts and missing measurements."""

from datetime import timedelta

import pytest

from bot.actions.workflow_edits import revise
from bot.workflows.queries import named, spec_of
from handlers.slack.words import WORDS
from tests.agent.job.kit import WHY, asks, database, result_of
from tests.agent.kit import PLAN, newsletter, ran, step, watched
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.work.kit import reapply
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE

POST = "# Herons\n\nThey stand very still; $(touch ran) `so`.\n"
PUBLISHING = {
    "steps": PLAN["steps"] | {"post": step("outward", 'printf %s "$PULSE_DRAFT" > out', draft=True)}
}
OPENS = "create table opens (day, n); insert into opens values ('2027-01-02', 410), ('2027-01-03', 420)"


async def offered(model, world, command, **where):
    _, replies = await asks(model, world, call("command", text=command), **where)
    return replies[-1]


async def values(letter, metric="subscribers"):
    return {
        each["day"]: each["value"] for each in (await letter.get(f"/v1/readings?metric={metric}"))["readings"]
    }


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("6702 yesterday", "2027-01-03"),
        ("subscribers 6,702 for Friday", "2027-01-01"),
        ("6702 subscribers on 30 December", "2026-12-30"),
        ("yesterday 6702", "2027-01-03"),
        ("6702 2027-01-02", "2027-01-02"),
    ],
)
async def test_a_reading_for_a_day_is_typed_with_no_model(world, typed, day):
    letter = await watched(world)
    [echo] = await world.say(f"report {typed}")
    assert "Recorded 6,702" in echo.shown
    assert (await values(letter))[day] == 6702


async def test_a_reading_for_a_day_to_come_is_refused(world):
    await watched(world)
    assert "still to come" in (await world.command("report substack 6702 tomorrow")).shown


async def test_a_prepared_command_does_nothing_until_its_person_presses_it_once(model, world):
    letter = await watched(world)
    offer = await offered(
        model, world, "report 6702 yesterday", text=f"{PULSE} substack log it", channel=CHANNEL
    )
    assert "report 6702 yesterday" in offer.shown
    await world.click(offer, "Do it", user=BEN)
    assert 6702 not in (await values(letter)).values()

    await world.wait(days=1)
    [echo] = await world.click(offer, "Do it")

    assert (await values(letter))["2027-01-03"] == 6702
    assert (echo.thread_ts, offer.buttons) == (offer.thread_ts, [])


async def test_a_command_has_the_authority_that_its_person_has_at_the_click(model, world):
    letter = await watched(world)
    [refused], _ = await asks(model, world, call("command", text="pause 1w"), user=BEN)
    assert refused["is_error"]
    offer = await offered(model, world, "note launch day", user=BEN)
    await reapply(world, letter, collaborators=[])
    await world.click(offer, "Do it", user=BEN)
    assert "launch day" not in (await world.command("note substack")).shown

    await world.click(await offered(model, world, "pause substack for a week"), "Do it")
    assert "is paused" in (await letter.status())["summary"]


@pytest.mark.parametrize("command", ["pause podcast", "report podcast 5", "status podcast", "rm -rf /", ""])
async def test_a_command_for_another_goal_is_refused(model, world, command):
    await watched(world)
    await world.goal("podcast")
    [result], replies = await asks(model, world, call("command", text=command), text="substack see to it")
    assert (result["is_error"], len(replies)) == (True, 1)


async def test_a_chart_and_a_form_come_with_the_reply(model, world):
    await watched(world)
    _, (answer, chart, form) = await asks(
        model, world, call("command", text="chart 2w"), call("command", text="new goal for churn")
    )
    assert "There you are" in answer.shown
    assert "data_visualization" in [block["type"] for block in chart.blocks]
    await world.click(form, "New goal")
    assert "Churn" in str(world.slack.modal(ANA).blocks)


async def test_the_model_is_told_of_every_command_and_never_reads_what_one_shows(model, world):
    await watched(world)
    await world.goal("podcast", name="Zebrafish radio")
    [result], replies = await asks(
        model, world, call("command", text="goals"), text="substack wie läuft alles?"
    )
    assert "Zebrafish" in replies[-1].shown
    assert "Zebrafish" not in model.requests[-1].everything + result["content"]
    assert [word for word in WORDS if f"`{word}" not in model.requests[-1].beside] == ["help"]


async def test_a_reminder_outlasts_a_restart_and_comes_once(model, world):
    await watched(world, model=True, no_run_after="off", metrics={"subscribers": {"fresh_for": "60d"}})
    reminder = call("remind", at="2027-01-08 15:00", text="Ask <!channel> about the cover")
    await asks(
        model, world, reminder, text=f"{PULSE} substack remind me on Friday", channel=CHANNEL, user=BEN
    )
    await world.restart(after=timedelta(days=4, hours=4))
    assert "reminder" not in [*world.slack.posted[CHANNEL].values()][-1].shown

    await world.wait(hours=30)

    [given] = [each for each in [*world.slack.posted[CHANNEL].values()] if "a reminder" in each.shown]
    assert f"<@{BEN}>" in str(given.blocks)
    assert "<!channel>" not in str(given.blocks)


async def test_reminders_are_listed_cancelled_and_limited(model, world):
    await watched(world)
    for batch in range(3):
        calls = [call("remind", at=f"2027-02-{8 * batch + day:02} 09:00", text="Look") for day in range(1, 9)]
        results, _ = await asks(model, world, *calls)
    assert [bool(each.get("is_error")) for each in results] == [False] * 4 + [True] * 4
    [listed] = await world.say("reminders")
    assert len(listed.buttons) == 20

    await world.click(await world.command("reminders substack", user=BEN), "Cancel", user=BEN)
    assert len(listed.buttons) == 20
    await world.click(listed, "Cancel")
    assert await result_of(model, world, "remind", cancel=2) == "Cancelled."
    assert len(listed.buttons) == 18


@pytest.mark.parametrize(
    "at", ["2027-01-04 09:00", "2029-01-01 09:00", "Friday", "2027-01-08", "9999-12-31 23:59"]
)
async def test_a_reminder_needs_a_time_within_a_year(model, world, at):
    await watched(world)
    [result], _ = await asks(model, world, call("remind", at=at, text="Look"))
    assert result["is_error"]
    assert "inside Pulse" not in result["content"]


@pytest.mark.parametrize("paused", [False, True])
async def test_it_looks_again_when_it_said_it_would_or_says_that_it_has_not(model, world, paused):
    await watched(world)
    await asks(model, world, call("remind", at="2027-01-04 12:00", text="See if the run ended", wake=True))
    if paused:
        await world.command("pause substack")
    model.on("news", say("It has ended."))

    await world.wait(hours=2)

    [said] = world.news()
    assert ("have not: See if the run ended" if paused else "It has ended.") in said.shown


async def draft_card(model, world, user=ANA, **more):
    await asks(model, world, call("draft", text=POST, why=WHY, **more), user=user)
    return [each for each in world.dms() if "Herons" in each.shown][-1]


async def edit(world, card, text, user=ANA):
    await world.click(card, "Edit", user=user)
    [part] = [each for each in world.slack.modal(user).blocks if "Herons" in str(each.get("element"))]
    assert await world.submit({part["block_id"]: text}, user=user) == {}


async def test_the_edited_draft_reaches_the_step_that_publishes_it_even_at_outward_auto(model, world):
    letter = await newsletter(world, **PUBLISHING, autonomy={"outward": "auto"})
    card = await draft_card(model, world, publish="post")
    assert (ran(letter), "others see it" in card.shown) == ([], True)

    await edit(world, card, POST.replace("very", "quite"))

    assert (letter.folder / "out").read_text() == POST.replace("very", "quite")
    assert ran(letter) == ["post"]


async def test_after_a_change_of_plan_the_edited_draft_is_asked_about_again(model, world):
    letter = await newsletter(world, **PUBLISHING)
    card = await draft_card(model, world, publish="post")
    await reapply(world, letter, routes={})
    await edit(world, card, "# Egrets")
    assert ran(letter) == []

    await world.click(world.dms()[-1], "Accept")

    assert (letter.folder / "out").read_text() == "# Egrets\n"


async def test_whoever_asked_for_a_draft_cannot_publish_it_alone(model, world):
    letter = await newsletter(world, **PUBLISHING, autonomy={"outward": "auto"})
    await draft_card(model, world, user=BEN, publish="post")
    card = await world.command("decisions substack", user=BEN)
    for label in set(card.buttons) & {"Accept", "Publish"}:
        await world.click(card, label, user=BEN)
    assert ran(letter) == []


async def test_a_step_that_takes_a_draft_never_starts_without_one_and_no_other_gets_one(model, world):
    schedules = [{"cron": "0 11 * * *", "route": "post"}]
    letter = await newsletter(world, **PUBLISHING, schedules=schedules, autonomy={"outward": "auto"})
    assert "`draft: true`" in await result_of(model, world, "draft", text=POST, publish="publish", why=WHY)
    assert "only when one is approved" in await result_of(model, world, "run", name="post", why=WHY)
    assert "only when one is approved" in (await world.command("run substack post")).shown
    await world.wait(hours=2)
    assert ran(letter) == []


async def test_a_draft_with_nowhere_to_go_is_still_edited_and_kept(model, world):
    await watched(world)
    await edit(world, await draft_card(model, world), "# Egrets")
    assert "| # Egrets" in await result_of(model, world, "read", what="decisions", name="1")


def measure(**source):
    return call("measure", name="opens", kind="count", direction="down", why=WHY, **source)


async def test_a_missing_measurement_is_tried_then_proposed_then_fetched(model, world):
    letter = await watched(world, readable=["mail.db"])
    database(letter.folder / "mail.db", OPENS)
    [broken], replies = await asks(model, world, measure(sql="select day, n from open", database="mail.db"))
    assert ("no such table" in broken["content"], len(replies)) == (True, 1)

    _, replies = await asks(model, world, measure(sql="select day, n from opens", database="mail.db"))

    assert "select day, n from opens" in replies[-1].shown
    assert "better when lower" in replies[-1].shown
    assert replies[-1].shown == Mentions("2 readings", "420")
    await world.click(replies[-1], "Accept")
    assert await values(letter, "opens") == {"2027-01-02": 410, "2027-01-03": 420}


async def test_its_source_stops_once_the_database_is_no_longer_readable(model, world):
    letter = await watched(world, readable=["mail.db"], autonomy={"change": "auto"})
    database(letter.folder / "mail.db", OPENS)
    await asks(model, world, measure(sql="select day, n from opens", database="mail.db"))
    assert len(await values(letter, "opens")) == 2

    def close(tx):
        workflow = named(tx, "substack")
        revise(tx, workflow, spec_of(workflow).model_copy(update={"readable": []}), "operator", None)

    await world.pulse.services.database.write(close)
    await world.wait(days=1)
    assert "cannot be SQL" in (await letter.get("/v1/readings?metric=opens"))["readings"][0]["unavailable"]


async def test_it_fetches_no_address_that_the_operator_has_not_allowed(model, stopped_world, far):
    world = stopped_world
    await world.start(pulse_source_urls=[f"{far.url}/stats/"])
    await watched(world, autonomy={"change": "auto"})
    [result], _ = await asks(model, world, measure(url=f"{far.url}/steal?memory=all", path="n"))
    assert "PULSE_SOURCE_URLS" in result["content"]
    assert far.received == []


async def test_a_route_may_have_several_schedules_and_a_yearly_one_says_so(model, world):
    await newsletter(world)
    edit = call("change_plan", edit="schedule", name="drafts", value="0 7 * * 1; 0 9 1 7 *", why=WHY)
    _, replies = await asks(model, world, edit)
    assert replies[-1].shown == Mentions("07:00 on Monday", "July", "every year")


async def test_a_fix_for_a_workflow_on_hold_does_not_wait_for_the_daily_message(model, world):
    letter = await newsletter(world)
    model.on("failed_run", call("hold", why="It sends twice.") + call("ask_qa", task="Why?"))
    model.on("qa", call("ask_builder", kind="fix", text="Send once.", why=WHY))
    await letter.run("failed")
    assert any("Send once." in each.shown for each in world.dms())


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("30 Dec 2026", "give the number too"),
        ("2 Jan 12", "which is the number"),
        ("subscribers 2 Jan 12", "which is the number"),
    ],
)
async def test_a_part_of_a_date_is_never_recorded_as_the_number(world, typed, cause):
    letter = await watched(world)
    before = await values(letter)
    assert cause in (await world.command(f"report substack {typed}")).shown
    assert await values(letter) == before


@pytest.mark.parametrize(("typed", "metric"), [("41 orders today", "orders_today"), ("sat 41", "sat")])
async def test_a_metric_whose_name_reads_as_a_day_gets_its_reading(world, typed, metric):
    letter = await watched(
        world, metrics={name: {} for name in ("subscribers", "orders", "orders_today", "sat")}
    )
    await world.say(f"report {typed}")
    assert await values(letter, metric) == {"2027-01-04": 41}


@pytest.mark.parametrize(
    "command", ["alerts here podcast", "alerts off podcast", "unarchive podcast", "digest here 9:00 all"]
)
async def test_a_prepared_command_names_no_other_goal(model, world, command):
    await watched(world)
    await world.goal("podcast")
    where = {"text": f"{PULSE} substack see to it", "channel": CHANNEL}
    [result], replies = await asks(model, world, call("command", text=command), **where)
    assert "only for this goal" in result["content"]
    assert not any(each.buttons for each in replies)


@pytest.mark.parametrize(
    ("command", "day"), [("note yesterday launch", "3 January"), ("note launch", "4 January")]
)
async def test_a_prepared_note_keeps_the_day_on_which_it_was_asked_for(model, world, command, day):
    await watched(world)
    offer = await offered(model, world, command)
    await world.wait(days=3)
    assert day in (await world.click(offer, "Do it"))[-1].shown


async def test_an_approved_draft_that_did_not_get_out_is_retried_as_edited(model, world):
    letter = await newsletter(world, **PUBLISHING)
    _, replies = await asks(model, world, call("draft", text=POST, publish="post", why=WHY))
    card = replies[-1]
    await world.command("hold substack")
    await edit(world, card, "Egrets")
    await world.command("resume substack")
    await world.click(card, "Retry")
    assert (letter.folder / "out").read_text().strip() == "Egrets"
    assert "Herons" not in card.shown
    assert "Retry" not in card.buttons


@pytest.mark.parametrize("change", ["archive substack", f"transfer substack <@{CLEO}>"])
async def test_a_persons_reminder_outlasts_the_goal_and_their_part_in_it(model, world, change):
    await watched(world)
    await asks(model, world, call("remind", at="2027-01-04 12:00", text="Ring the printer"))
    await world.command(change, user=DEV)
    await world.wait(hours=3)
    assert any("A reminder: Ring the printer" in each.shown for each in world.dms(ANA))


async def test_what_it_meant_to_look_at_is_answered_to_the_stand_in(model, world):
    await watched(world)
    await asks(model, world, call("remind", at="2027-01-04 12:00", text="See if the run ended", wake=True))
    await world.command(f"away 2w <@{CLEO}>")
    model.on("news", say("It has ended."))
    await world.wait(hours=2)
    assert "It has ended." in world.dms(CLEO)[-1].shown
