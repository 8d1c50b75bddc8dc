"""An address pasted into a form is previewed, settled or mended there, and only then stored."""
# ruff: noqa: F811

import pytest

from bot.spec.typed_sources import pasted_address
from bot.workflows.queries import named, spec_of
from tests.facts import Mentions
from tests.slack.kit import values
from tests.slack.site import sheet, site  # noqa: F401
from tests.world import ANA, CLEO

LEADS = sheet("Date,Leads", [10, 12, 15])
TWO = sheet("Date,Free,Paid", ["900,40", "950,45", "990,47"])
SHEET = "https://docs.google.com/spreadsheets/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit?usp=sharing"


def window(world):
    return world.slack.modal(ANA)


async def metric(world, slug="substack", name=None):
    spec = await world.pulse.services.database.read(lambda tx: spec_of(named(tx, slug)))
    return spec.metrics[name or spec.primary]


async def preview(world, given, command="new"):
    if command:
        await world.command(command)
    assert await world.submit(given) == {}
    return window(world).shown


@pytest.mark.parametrize(
    "pasted", [SHEET, f"<{SHEET}>", f"<{SHEET}|Leads>", f"[Leads]({SHEET})", f"“{SHEET}”", SHEET[8:]]
)
def test_an_address_is_taken_as_people_paste_it(pasted):
    assert pasted_address(pasted) == SHEET


async def test_a_goal_is_made_from_an_address_alone_after_a_preview(site, world):
    shown = await preview(world, {"address": f"<{site.serve('open/leads', LEADS)}|our leads>"})
    assert shown == Mentions("3 days, 1 January 2027 to 3 January 2027")
    assert shown == Mentions("3 January 2027: 15", "\nRead from “Leads”")
    assert "Leads" not in world.stored()
    assert await world.submit() == {}
    [welcome] = world.dms()
    assert welcome.shown == Mentions("goal of Leads", "\n", "a CSV from 127.0.0.1")
    assert welcome.shown == Mentions("15 leads")
    assert "its steps" not in welcome.shown
    assert "curl" not in welcome.shown
    assert (await metric(world, "leads")).source.column == "Leads"


async def test_a_column_is_chosen_changed_and_changed_back_and_each_is_shown_first(site, world):
    given = {"address": site.serve("open/two.csv", TWO), "Name": "Letter", "number": "readers"}
    assert "Which column holds readers?" in await preview(world, given)
    assert "Which column holds readers?" in await preview(world, {}, None)
    for column, last in [("Paid (such as 45)", 47), ("Free (such as 950)", 990), ("Paid (such as 45)", 47)]:
        assert f"2027: {last} readers" in await preview(world, {"source_column": column}, None)
    assert await world.submit() == {}
    assert "47 readers" in (await world.command("status letter")).shown


async def test_a_wrong_address_is_mended_with_nothing_retyped(site, world):
    given = {"address": site.url("open/laeds.csv"), "Name": "Sales", "Target": "90", "by": "2027-03-31"}
    assert await preview(world, given) == Mentions("cannot get a number", "\n", "404")
    assert "cannot get a number" in await preview(world, {}, None)
    assert "3 days" in await preview(world, {"address": site.serve("open/leads.csv", LEADS)}, None)
    assert await world.submit() == {}
    assert (await world.command("status sales")).shown == Mentions("15 leads", "90", "31 March")


async def test_a_number_in_json_is_found_by_its_path(site, world):
    address = site.serve("open/stats", {"data": {"active_users": 412, "churned": 7}})
    assert "data.active_users" in await preview(world, {"address": address})
    assert "not a JMESPath" in (await world.submit({"source_path": "data..x"}))["source_path"]
    assert "cannot get a number" in await preview(world, {"source_path": "data.activ"}, None)
    assert "412 as the reading" in await preview(world, {"source_path": "data.active_users"}, None)
    assert await world.submit() == {}
    assert "412 active users" in (await world.command("status active-users")).shown


async def test_labels_and_a_weekly_rhythm_are_pointed_out(site, world):
    days = ["2026-12-20", "2026-12-27", "2027-01-03"]
    rows = [{"day": day, "channel": each, "leads": 4} for day in days for each in ("ads", "mail")]
    shown = await preview(world, {"address": site.serve("open/rows.json", rows), "number": "leads"})
    assert shown == Mentions("2027: 8 leads", "\n", "Labelled by “channel”", "7 days apart")


async def test_a_slow_address_holds_up_no_form_and_paints_over_no_later_preview(site, world):
    await world.command("new")
    site.answering.clear()
    for path, body in [("open/two.csv", TWO), ("open/leads.csv", LEADS)]:
        assert await world.slack.submit(ANA, {"address": site.serve(path, body)}) == {}
        assert "Reading the address" in window(world).shown
    site.answering.set()
    await world.settle()
    assert "Read from “Leads”" in window(world).shown


@pytest.mark.parametrize(
    ("given", "field", "cause"),
    [
        ({"address": "our leads sheet"}, "address", "not a web address"),
        ({"address": "URL?key=${KEY}"}, "address", "Only workflow.yml"),
        ({"address": "URL", "source": "I type it in"}, "source", "typed in"),
        ({"address": "URL", "Target": "lots", "by": "2027-03-31"}, "target", "is not a number"),
        ({"Name": "Sales", "objective": "Sell"}, "number", "Name the number"),
        ({"number": "leads", "objective": "Sell"}, "name", "blank"),
    ],
)
async def test_a_bad_form_is_sent_back_before_anything_is_fetched(site, world, given, field, cause):
    await world.command("new")
    address = site.serve("open/leads.csv", LEADS)
    errors = await world.submit({key: each.replace("URL", address) for key, each in given.items()})
    assert cause in errors.get(field, ""), errors
    assert site.asked == []


async def test_nothing_is_fetched_that_the_operator_did_not_allow_or_for_a_former_owner(site, world):
    assert "PULSE_SOURCE_URLS" in await preview(world, {"address": site.serve("shut/leads.csv", LEADS)})
    await world.goal()
    await world.command("edit substack")
    await world.command(f"transfer substack <@{CLEO}>")
    assert "Only the owner" in (await world.submit({"address": site.serve("open/a.csv", LEADS)}))["name"]
    assert site.asked == []


async def test_an_owner_attaches_a_source_picks_another_column_and_takes_it_off(site, world):
    letter = await world.goal(metrics={"paid": {}})
    assert "2027: 47" in await preview(world, {"address": site.serve("open/two.csv", TWO)}, "edit")
    assert await values(letter, "paid") == []
    assert await world.submit() == {}
    assert sorted(await values(letter, "paid")) == [40, 45, 47]

    await preview(world, {"look_again": [{"value": "yes"}]}, "edit")
    assert "2027: 990" in await preview(world, {"source_column": "Free (such as 950)"}, None)
    assert await world.submit() == {}
    assert (await letter.status())["value"] == 990

    assert "Saved" in await preview(world, {"Unit": "readers"}, "edit")
    assert (await metric(world)).source.column == "Free"
    assert "Saved" in await preview(world, {"address": ""}, "edit")
    assert (await metric(world)).source is None
    assert (await letter.status())["value"] == 990


async def test_a_supporting_metric_is_added_with_its_address(site, world):
    letter = await world.goal()
    await world.command("edit")
    await world.click(window(world), "All metrics")
    await world.click(window(world), "Add a metric")
    await preview(world, {"number": "leads", "address": site.serve("open/leads.csv", LEADS)}, None)
    assert await world.submit() == {}
    assert sorted(await values(letter, "leads")) == [10, 12, 15]


@pytest.mark.parametrize("ending", ["removed", "replaced"])
async def test_the_operators_source_is_shown_in_words_and_outlasts_an_edit(site, world, ending):
    address = site.serve("shut/hidden", {"n": 5})
    source = {"json": address, "path": "n", "headers": {"X-Team": "growth"}, "every": "1h"}
    await world.goal(metrics={"subscribers": {"source": source, "unusual": False}})
    before = await metric(world)
    await world.command("edit")
    assert "JSON from 127.0.0.1" in window(world).shown
    assert not any(each in str(window(world).definition) for each in ("hidden", "growth"))
    assert await world.submit({"Unit": "readers"}) == {}
    assert await metric(world) == before.model_copy(update={"unit": "readers"})

    if ending == "removed":
        await preview(world, {"unfetched": [{"value": "yes"}]}, "edit")
        assert (await metric(world)).source is None
    else:
        await preview(world, {"address": (plain := site.serve("open/leads.csv", LEADS))}, "edit")
        assert await world.submit() == {}
        stored = (await metric(world)).source
        assert stored.model_dump(exclude_defaults=True) == {"csv": plain, "column": "Leads"}


async def test_an_edit_never_overwrites_a_source_applied_meanwhile(site, world):
    await world.goal()
    await world.command("edit")
    await world.goal(metrics={"subscribers": {"source": {"csv": site.serve("open/leads.csv", LEADS)}}})
    assert await world.submit({"Name": "Letter"}) == {}
    assert (await metric(world)).source.address.endswith("leads.csv")
