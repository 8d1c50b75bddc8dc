"""The forms for a goal, its metrics and its readings, and the lines that connect it."""

import re
from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.slack.kit import stored, values
from tests.world import ANA, BEN, CLEO, GUEST, Workflow

NEW = {"Name": "Substack", "objective": "Grow it", "number": "subscribers"}
COUNT = "An amount each time, such as new signups"
PRIVATE = ["Only its owner and collaborators can see it"]


def window(world):
    return world.slack.modal(ANA)


async def with_a_token(world, lines):
    await world.click(lines, "Make a token")
    return Workflow(world, None, re.search(r"PULSE_TOKEN=(\S+)", window(world).shown)[1], None)


async def open_metrics(world):
    await world.command("edit")
    await world.click(window(world), "All metrics")


async def ping(world, url):
    async with world.http.get(url[url.index("/ping/") :]) as reply:
        return reply.status


@pytest.mark.parametrize(
    ("given", "success"),
    [
        ({"objective": "Grow\x07 it"}, "keeps going up"),
        ({"Target": "7.5k", "by": "2027-03-31"}, "Reach 7,500 subscribers by 31 March 2027."),
        (
            {"kind": COUNT, "Target": "40", "shape": "Reach it every month"},
            "At least 40 subscribers, every month.",
        ),
        (
            {"number": "errors", "direction": "Lower", "Target": "0", "shape": "Always keep within it"},
            "At most 0 errors, at all times.",
        ),
    ],
)
async def test_a_new_goals_first_soul_follows_from_the_form(world, given, success):
    await world.command("new")
    assert await world.submit(NEW | given) == {}
    assert "0 9 * * * curl" in window(world).shown
    soul = (await (await with_a_token(world, window(world))).get("/v1/context"))["soul"]
    assert "Grow it" in soul
    assert success in soul


@pytest.mark.parametrize(
    ("given", "field", "cause"),
    [
        ({"Target": "lots", "by": "2027-03-31"}, "target", "is not a number"),
        ({"Target": "7500"}, "by", "Pick a date"),
        ({"by": "2027-03-31"}, "target", "needs a target"),
        ({"Target": "7500", "by": "2026-03-31"}, "by", "has passed"),
        ({"Target": "40", "shape": "Reach it every week"}, "shape", "Only amounts add up"),
        ({"Owner": GUEST}, "owner", "Gil is not a full member"),
        ({"Name": "podcast"}, "name", "already called podcast"),
    ],
)
async def test_a_bad_new_goal_is_sent_back_with_the_cause_beside_its_field(world, given, field, cause):
    await world.goal("podcast")
    await world.command("new")
    errors = await world.submit(NEW | given)
    assert cause in errors.get(field, ""), errors
    assert "Substack" not in stored(world)


async def test_an_archived_goals_name_is_explained(world):
    await world.goal()
    await world.command("archive substack")
    await world.command("new")
    assert "/pulse unarchive substack" in (await world.submit(NEW))["name"]


async def test_a_form_sent_twice_makes_one_goal(world):
    await world.command("new")
    await world.submit(NEW)
    assert await world.slack.delivery.redeliver() == {}
    await world.settle()
    assert len(world.dms()) == 1


async def test_a_goal_made_for_someone_else_gives_only_them_its_ping_url(world):
    await world.command("new")
    await world.submit(NEW | {"Owner": CLEO, "Private": PRIVATE})
    assert "sent @Cleo" in window(world).shown
    assert "/ping/" in world.dms(CLEO)[0].shown


async def test_a_weekly_goal_logged_by_hand_alarms_only_when_its_reading_is_late(world):
    await world.command("new")
    await world.submit(NEW | {"rhythm": "Every week", "source": "I type it in"})
    assert "cron" not in window(world).shown
    await world.click(window(world), "Type a reading")
    await world.submit({"value": "12"})
    letter = await with_a_token(world, await world.command("connect substack"))
    await world.wait(days=7, step=timedelta(days=7))
    assert await letter.alarms() == []
    await world.wait(days=1, step=timedelta(days=1))
    assert await letter.alarms() == ["stale"]


async def test_goals_named_in_another_script_each_get_a_slug(world):
    for name in ("Рассылка", "Подкаст"):
        await world.command("new")
        assert await world.submit(NEW | {"Name": name, "number": "подписчики"}) == {}
    assert (await world.command("report подкаст 5")).shown == Mentions("Recorded 5 подписчики", "Подкаст")


async def test_an_owner_edits_the_goal_without_a_terminal(world):
    letter = await world.goal()
    await letter.report(6490)
    await world.command("edit")
    changes = {"Name": "Letter", "objective": "Win readers", "constraints": "No spam", "Target": "7000"}
    changes |= {"by": "2027-03-31", "Collaborators": [CLEO], "Private": PRIVATE}
    assert await world.submit(changes) == {}
    assert "7,000" in window(world).shown
    assert "No spam" in (await letter.get("/v1/context"))["soul"]
    assert "Changed the name" in (await world.command("log letter", user=CLEO)).shown
    assert "Letter" not in (await world.command("list", user=BEN)).shown


async def test_saving_an_untouched_form_changes_nothing(world):
    metric = {
        "kind": "count",
        "target": 1234.56,
        "from": "2026-11-01",
        "by": "2026-12-31",
        "fresh_for": "73h",
    }
    await world.goal(
        soul="# Letter\n\n## Objective\nGrow.\n\n## Notes\nKeep this.\n",
        metrics={"signups": metric, "opens": {"kind": "rate"}},
        schedules=[{"cron": "0 8 * * 1-5", "external": True}],
        model="off",
        timezone="Europe/Berlin",
    )
    await world.command("edit")
    assert await world.submit() == {}
    assert "Changed" not in (await world.command("log")).shown


@pytest.mark.parametrize(
    ("given", "field", "cause"),
    [
        ({"fresh_for": "soon"}, "fresh_for", "is not a duration"),
        ({"no_run_after": "1 month"}, "no_run_after", "days or weeks"),
        ({"Target": "7.500", "by": "2027-03-31"}, "target", "could be 7500 or 7.5"),
        ({"by": "2027-03-31"}, "target", "needs a target"),
        ({"Collaborators": [GUEST]}, "collaborators", "Gil is not a full member"),
        ({"Collaborators": ["UBOT"]}, "collaborators", "is not a full member"),
    ],
)
async def test_a_bad_edit_is_sent_back_and_stores_nothing(world, given, field, cause):
    await world.goal()
    await world.command("edit")
    errors = await world.submit({"Name": "Renamed"} | given)
    assert cause in errors.get(field, ""), errors
    assert "Renamed" not in stored(world)


async def test_a_target_can_be_removed(world):
    letter = await world.goal(metrics={"subscribers": {"target": 7500, "by": "2027-03-31"}})
    await letter.report(6490)
    await world.command("edit")
    assert await world.submit({"Target": ""}) == {}
    assert "7,500" not in window(world).shown


async def test_an_edit_never_overwrites_a_change_made_meanwhile(world):
    await world.goal()
    await world.command("edit")
    await world.goal(name="From the folder")
    assert "changed while" in (await world.submit({"Name": "From the form"}))["name"]
    assert await world.submit({"Name": "Substack", "Unit": "readers"}) == {}
    assert "From the folder" in window(world).shown


async def test_a_metrics_form_keeps_what_was_changed_meanwhile(world):
    await world.goal()
    await open_metrics(world)
    await world.choose(window(world), "Edit")
    await world.goal(metrics={"subscribers": {"unit": "readers"}})
    assert await world.submit({"Target": "9", "shape": "Always keep within it"}) == {}
    assert "the floor of 9" in window(world).shown
    assert "5 readers" in (await world.command("report substack 5")).shown


async def test_the_edit_form_joins_its_changes_with_those_made_under_all_metrics(world):
    await world.command("new")
    await world.submit(NEW | {"Target": "7500", "by": "2027-03-31"})
    await open_metrics(world)
    await world.choose(window(world), "Edit")
    assert await world.submit({"Target": "8000"}) == {}
    world.slack.close_modal(ANA)
    assert "changed while" in (await world.submit({"Target": "9000"}))["target"]
    assert await world.submit({"Target": "7500", "Name": "Letter", "Unit": "readers"}) == {}
    await world.command("edit")
    assert all(each in window(world).shown for each in ("\nLetter\n", "Reach 8,000 readers", "\n8000\n"))


@pytest.mark.parametrize("removed", [False, True])
async def test_the_edit_form_stays_with_its_metric_when_another_is_made_primary(world, removed):
    letter = await world.goal(metrics={"subscribers": {}, "opens": {"unit": "%"}})
    await open_metrics(world)
    await world.choose(window(world), "Make primary")
    if removed:
        await world.choose(window(world), "Remove")
    world.slack.close_modal(ANA)
    errors = await world.submit({"Name": "Letter", "Unit": "readers"})
    assert list(errors) == ["unit"] * removed
    if removed:
        assert await world.submit({"Unit": ""}) == {}
    else:
        assert "5 readers" in (await world.command("report substack subscribers=5")).shown
    assert (await world.command("report substack 41")).shown == Mentions("41%", "Letter")
    assert (await letter.status())["value"] == 41


@pytest.mark.parametrize("word", ["new", "edit substack"])
async def test_no_form_gives_two_goals_one_name(world, word):
    await world.goal()
    await world.goal("letter", name="Weekly letter")
    await world.command(word)
    given = NEW if word == "new" else {}
    assert "already called" in (await world.submit(given | {"Name": "weekly  Letter!"}))["name"]
    assert await world.submit({"Name": "Monthly letter"}) == {}


async def test_goals_that_their_folders_gave_one_name_can_still_be_edited(world):
    await world.goal(name="Twin")
    await world.goal("letter", name="Twin")
    await world.command("edit letter")
    assert await world.submit({"Unit": "readers"}) == {}


async def test_a_new_goals_number_can_have_a_unit(world):
    await world.command("new")
    await world.submit(NEW | {"number": "Revenue", "Unit": "$", "Target": "7500", "by": "2027-03-31"})
    assert "$1,200" in (await world.command("report substack revenue=1200")).shown
    await world.command("edit")
    assert "Reach $7,500 by 31 March 2027." in window(world).shown


async def test_a_metric_is_added_made_primary_and_removed(world):
    letter = await world.goal()
    await open_metrics(world)
    await world.click(window(world), "Add a metric")
    assert "already a metric" in (await world.submit({"number": "Subscribers"}))["number"]
    assert await world.submit({"number": "Open rate", "Unit": "%"}) == {}
    await letter.report(41, "open_rate")
    await world.choose(window(world), "Make primary")
    assert (await letter.status())["value"] == 41
    await world.choose(window(world), "Remove")
    assert "subscribers" not in window(world).shown


async def test_the_edit_form_can_still_be_saved_after_a_metric_is_added_from_it(world):
    await world.goal()
    await open_metrics(world)
    for number in ("открытия", "клики"):
        await world.click(window(world), "Add a metric")
        assert await world.submit({"number": number}) == {}
    world.slack.close_modal(ANA)
    assert await world.submit({"Name": "Letter"}) == {}
    assert (await world.command("report 5 клики")).shown == Mentions("Recorded 5 клики", "Letter")


async def test_a_workflow_with_no_metric_is_told_how_to_get_one(world):
    letter = await world.goal(metrics={})
    assert "/pulse edit substack" in (await world.command("report 5")).shown
    await open_metrics(world)
    await world.click(window(world), "Add a metric")
    await world.submit({"number": "subscribers"})
    await world.command("report 5")
    assert await values(letter) == [5]


async def type_a_reading(world, given):
    await world.click(await world.command("report"), "Type a reading")
    return await world.submit(given)


@pytest.mark.parametrize(
    ("given", "field"),
    [({"value": "lots"}, "value"), ({"value": "inf"}, "value"), ({"value": "5", "at": "2027-01-05"}, "at")],
)
async def test_a_bad_reading_is_sent_back(world, given, field):
    letter = await world.goal()
    assert list(await type_a_reading(world, given)) == [field]
    assert await values(letter) == []


async def test_a_reading_for_an_earlier_day_says_so_and_can_be_undone(world):
    letter = await world.goal()
    await letter.report(10)
    await type_a_reading(world, {"value": "0", "at": "2027-01-02"})
    assert window(world).shown == Mentions("Recorded 0 subscribers", "Substack", "2 January")
    assert (await letter.status())["value"] == 10
    await world.click(window(world), "Undo")
    assert "Retracted 0 subscribers" in window(world).shown


async def test_a_new_ping_url_ends_the_old_one_wherever_it_was_shown(world):
    letter = await world.goal()
    lines = await world.command("connect")
    await world.click(lines, "Replace the ping URL")
    new = re.search(r"/ping/[\w-]+", lines.shown)[0]
    assert (await ping(world, letter.ping_url), await ping(world, new)) == (404, 200)
    assert new in world.dms()[0].shown


async def test_revoking_ends_the_ping_url_and_every_token(world):
    letter = await world.goal()
    lines = await world.command("connect")
    await world.click(lines, "Revoke all")
    assert await ping(world, letter.ping_url) == 404
    await letter.get("/v1/goal", expect=401)
    assert "Make a ping URL" in lines.buttons


async def test_a_token_is_shown_once_and_never_stored(world):
    await world.goal()
    letter = await with_a_token(world, await world.command("connect"))
    assert letter.token not in stored(world)


@pytest.mark.parametrize("address", [None, "https://pulse.example.com"])
async def test_connect_warns_where_cloud_services_cannot_reach_pulse(stopped_world, address):
    await stopped_world.start(pulse_public_url=address)
    await stopped_world.goal()
    assert ("PULSE_PUBLIC_URL" in (await stopped_world.command("connect")).shown) == (address is None)
