"""The shape of a plan that runs elsewhere, and a proposed soul."""

import pytest

from tests.agent.kit import newsletter, ran
from tests.builder.kit import coding_agent
from tests.world import ANA, BEN, SOUL

SHAPE = {
    "steps": {"export": {"produces": ["rows.csv"]}, "load": {"needs": ["rows.csv"]}},
    "routes": {"nightly": ["export", "load"]},
    "schedules": [{"cron": "0 3 * * *", "route": "nightly"}],
}
NEW_SOUL = SOUL.replace("More readers.", "More paying readers.")


async def put(letter, shape=SHAPE, *, expect=200):
    return await letter.call("PUT", "/v1/plan", shape, expect=expect)


async def cards(world, user=ANA):
    return await world.command("decisions substack", user=user)


async def test_an_approved_plan_is_watched_and_leaves_what_pulse_starts_alone(world):
    letter = await newsletter(world)
    assert (await put(letter))["state"] == "asked"
    card = await cards(world)
    assert "The workflow recommends" in card.shown
    await world.click(card, "Accept")
    assert (await put(letter))["state"] == "applied"
    await world.command("run substack drafts")
    assert ran(letter) == ["draft"]
    await world.wait(days=1)
    assert any("nightly" in each.shown for each in world.news())
    assert "no_run" in await letter.alarms()


async def test_at_auto_a_plan_that_loosens_nothing_is_applied_and_told(world):
    letter = await world.goal(autonomy={"change": "auto", "outward": "auto"})
    assert (await put(letter, SHAPE | {"schedules": []}))["state"] == "applied"
    assert (await put(letter, {}))["state"] == "asked"
    await world.wait(days=1)
    assert any("workflow’s request" in each.shown for each in world.news())


async def test_a_plan_sent_on_every_run_is_asked_once(world):
    letter = await world.goal()
    assert (await put(letter))["decision"] == (await put(letter))["decision"]
    await world.click(await cards(world), "Change")
    await world.submit({"option": "Not now"})
    assert (await put(letter))["state"] == "refused"


@pytest.mark.parametrize("newer", [SHAPE | {"schedules": []}, {}])
async def test_a_newer_plan_withdraws_the_older_card(world, newer):
    letter = await world.goal()
    older = (await put(letter))["decision"]
    await put(letter, newer)
    assert (await letter.decision(older))["state"] == "withdrawn"


@pytest.mark.parametrize(
    ("shape", "status", "named"),
    [
        ({"steps": {"publish": {}}}, 403, "publish"),
        ({"routes": {"growth": ["export"]}}, 403, "growth"),
        ({"routes": {"mine": ["publish"]}}, 403, "publish"),
        ({"schedules": [{"cron": "* * * * *", "route": "growth"}]}, 403, "growth"),
        ({"steps": {"mine": {"command": ["true"]}}}, 400, "command"),
        ({"steps": {"mine": {"effect": "run"}}}, 400, "effect"),
        ({"schedules": [{"cron": "daily"}]}, 400, "cron"),
        ({"steps": {f"s{number}": {} for number in range(201)}}, 400, "steps"),
    ],
)
async def test_a_plan_cannot_touch_or_add_what_pulse_starts(world, shape, status, named):
    letter = await newsletter(world)
    assert named in (await put(letter, shape, expect=status))["error"]


@pytest.mark.parametrize(
    "shape",
    [
        {"routes": {"nightly": ["unknown"]}},
        {"routes": {"nightly": []}},
        {"steps": {"same": {"measures": ["unknown"]}}, "routes": {"same": ["same"]}},
        {"schedules": [{"cron": "0 3 * * *"}, {"cron": "0 3 * * *", "route": "unknown"}]},
    ],
)
async def test_an_odd_plan_leaves_the_goal_working(world, shape):
    letter = await newsletter(world)
    await put(letter, shape)
    await world.click(await cards(world), "Accept")
    assert (await put(letter, shape))["state"] == "applied"
    await world.command("run substack drafts")
    assert ran(letter) == ["draft"]


async def test_a_plan_cannot_define_a_step_that_one_of_pulses_routes_misspells(world):
    letter = await newsletter(world, routes={"growth": ["measure", "darft"]})
    assert "darft" in (await put(letter, {"steps": {"darft": {}}}, expect=403))["error"]


async def test_a_shared_goal_takes_no_steps(world):
    await world.goal()
    shared = await world.goal("company", members=["substack"])
    assert "shared goal" in (await put(shared, expect=400))["error"]


async def test_a_soul_is_a_diff_on_a_card_that_only_the_owner_answers(world):
    letter = await world.goal(autonomy={"change": "auto"})
    agent = await coding_agent(world, letter)
    edit = {"soul": NEW_SOUL, "why": "Free readers do not pay the rent."}
    await letter.post("/v1/soul", edit, expect=403)
    assert (await agent.post("/v1/soul", edit))["state"] == "asked"
    await world.click(await cards(world, BEN), "Accept", user=BEN)
    assert (await letter.get("/v1/context"))["soul"] == SOUL
    card = await cards(world)
    assert "− More readers.\n+ More paying readers.\nThe Builder recommends" in card.shown
    await world.click(card, "Accept")
    assert (await letter.get("/v1/context"))["soul"] == NEW_SOUL


@pytest.mark.parametrize(("soul", "cause"), [("Be good.", "Objective"), (SOUL, "already")])
async def test_a_soul_that_is_malformed_or_the_same_is_refused(world, soul, cause):
    agent = await coding_agent(world, await world.goal())
    assert cause in (await agent.post("/v1/soul", {"soul": soul, "why": "Why not."}, expect=400))["error"]
