"""An edit loses nothing, brings along what Pulse wrote, and is logged with its old and new values."""

import re
from datetime import date

import pytest

from bot.actions.folder_sync import apply, export
from bot.actions.workflow_edits import count_from
from bot.reports import log_export
from bot.spec.folder import read_folder
from bot.workflows.queries import named
from tests.facts import Mentions
from tests.goals.kit import DAY
from tests.world import ANA, BEN, CLEO, SOUL

LEADS = {"kind": "count", "target": 900, "by": "2027-03-31", "fresh_for": "30d"}
NEW = {"Name": "Substack", "objective": "Grow it", "number": "subscribers", "by": "2027-03-31"}


async def edit(world, values):
    await world.command("edit")
    assert await world.submit(values) == {}


async def with_goal(world, act):
    done = await world.pulse.services.database.write(lambda tx: act(tx, named(tx, "substack")))
    await world.settle()
    return done


async def soul(world):
    return await with_goal(world, lambda tx, goal: goal.soul)


async def last_entry(world):
    """As the CSV has it, having checked that Slack shows the same."""
    what = (await with_goal(world, log_export.rows))[-1]["what"]
    assert what in (await world.command("log substack")).shown
    return what


async def leads(world, **metric):
    goal = await world.goal(metrics={"leads": LEADS | metric, "calls": {}}, no_run_after="off")
    await goal.report(212, "leads", at=metric.get("from", "2027-01-04"))
    await world.wait(days=8, step=8 * DAY)
    return goal


@pytest.mark.parametrize("stated", [{}, {"from": "2026-12-20"}])
async def test_another_kind_of_target_and_back_keeps_the_total(world, stated):
    goal = await leads(world, **stated)
    await edit(world, {"shape": "Reach it every week"})
    await edit(world, {"shape": "Reach it by a date", "by": "2027-03-31"})
    assert (await goal.status())["value"] == 212
    # The folder still agrees, so nothing stops it.
    await with_goal(world, lambda tx, _: apply(tx, read_folder(goal.folder)))


async def test_another_primary_metric_and_back_keeps_the_total(world):
    goal = await leads(world)
    await world.command("edit")
    await world.click(world.slack.modal(ANA), "All metrics")
    for metric in ("calls", "leads"):
        await world.choose(world.slack.modal(ANA), "Make primary")
        assert (await goal.status())["metric"] == metric
    assert (await goal.status())["value"] == 212


async def test_a_folder_that_drops_the_date_or_the_metric_keeps_the_total(world):
    await leads(world, **{"from": "2026-12-20"})
    await world.goal(metrics={"calls": {}})
    goal = await world.goal(metrics={"leads": LEADS})
    assert (await goal.status())["value"] == 212


async def test_the_date_is_moved_in_the_form_or_for_an_import(world):
    goal = await world.goal(metrics={"leads": LEADS})
    await goal.history([10] * 20, "leads")
    await edit(world, {"Counted from": "2027-01-01"})
    assert (await goal.status())["value"] == 40
    await with_goal(world, lambda tx, goal: count_from(tx, goal, "leads", date(2026, 12, 1), ANA))
    assert (await goal.status())["value"] == 200
    assert await last_entry(world) == Mentions("from 1 January", "2027", "to 1 December", "2026")
    await world.command("edit")
    assert "is not before" in (await world.submit({"Counted from": "2027-04-01"}))["from"]


async def test_the_criteria_that_pulse_wrote_follow_the_target_and_the_owners_words_stay(world):
    await world.command("new")
    await world.submit(NEW | {"Target": "7500"})
    mine = "Reach 7,500 subscribers by 31 March 2027, or so."
    await edit(world, {"success_criteria": f"Reach 7,500 subscribers by 31 March 2027.\n{mine}"})
    await edit(world, {"Target": "8000"})
    assert f"Reach 8,000 subscribers by 31 March 2027.\n{mine}" in await soul(world)

    folder = world.home / "exported"
    await with_goal(world, lambda tx, goal: export(tx, goal, folder))
    settings = folder / "workflow.yml"
    settings.write_text(re.sub(r"target: .*", "target: 9000", settings.read_text()))
    for changed in (["metrics and target", "soul"], []):
        assert (await with_goal(world, lambda tx, _: apply(tx, read_folder(folder)))).changed == changed
        assert f"Reach 9,000 subscribers by 31 March 2027.\n{mine}" in await soul(world)
    await with_goal(world, lambda tx, goal: export(tx, goal, folder))


async def test_criteria_that_a_person_wrote_in_pulses_manner_stay(world):
    written = SOUL.replace("More readers.", "Reach 900 leads by 31 March 2027.")
    await world.goal(soul=written, metrics={"leads": LEADS})
    await edit(world, {"Target": "1000"})
    assert await soul(world) == written


async def test_each_change_in_slack_is_logged_with_both_values(world):
    await world.goal(metrics={"leads": LEADS})
    await edit(world, {"Target": "1234.56", "Collaborators": [BEN, CLEO], "objective": "Win leads."})
    assert (await last_entry(world)).split(". Changed ") == [
        "Changed the collaborators from Ben to Ben and Cleo",
        "the metrics and target: leads target from 900 by 31 March 2027 to 1,234.56 by 31 March 2027",
        "the soul: from “Grow the newsletter.” to “Win leads.”",
    ]
    await world.command(f"transfer substack <@{CLEO}>")
    assert (await world.command("log substack", user=CLEO)).shown == Mentions("owner from Ana", "to Cleo")


async def test_each_change_in_the_folder_is_logged_with_both_values_and_no_secret(world):
    def hook(secret, tone):
        address, variables = f"https://hooks.example.com/{secret}", {"API_KEY": secret, "TONE": tone}
        return {"post": {"webhook": address, "headers": {"X-Door": secret}, "env": variables}}

    await world.goal(steps=hook("hunter2hunter2", "dry"))
    await world.goal(
        steps=hook("hunter3hunter3", "warm"), autonomy={"outward": "auto"}, budget={"monthly_usd": 40}
    )
    entry = await last_entry(world)
    for change in ("outward from ask to auto", "budget from none to $40 a month", "TONE from dry to warm"):
        assert change in entry
    await world.goal()
    assert "removed post" in await last_entry(world)
    assert "hunter" not in str(await with_goal(world, log_export.rows))
