"""Where reviews, the Builder, far sides, backups and shared goals meet."""

import shutil
import zipfile
from datetime import timedelta

from tests.agent.kit import PLAN, newsletter, ran
from tests.builder.kit import ask, coding_agent, send, shell
from tests.connectors.conftest import far  # noqa: F401
from tests.connectors.kit import report, statuses, told
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.review.test_reviews import run_falls_due
from tests.work.kit import details, reapply

SECRET = "plum-orchard-4471"
BACKED_UP = {
    "steps": {"write": {"produces": ["out.txt"]}},
    "schedules": [{"cron": "0 3 * * *", "route": "write", "external": True, "after": ["backup"]}],
}


def draft(url, **more):
    return {"draft": {"webhook": f"{url}/draft", "effect": "run"} | more}


async def test_a_run_that_can_no_longer_start_holds_up_no_other(model, world):
    letter, review = await run_falls_due(model, world)
    await reapply(world, letter, steps=PLAN["steps"] | {"publish": {}})
    await review.finish()
    await world.say("run measure")
    assert ran(letter) == ["measure"]


async def test_a_builders_card_does_not_put_off_a_steps_time_limit(far, world):  # noqa: F811
    letter = await world.goal(steps=draft(far.url, timeout="10m"))
    agent = await coding_agent(world, letter)
    await world.say("run draft")
    assert (await ask(agent, would=["change"]))["next"] == "owner"
    await world.wait(minutes=11)
    assert await statuses(letter) == ["interrupted"]


async def test_a_secret_that_a_far_side_quotes_is_masked(far, world, monkeypatch):  # noqa: F811
    monkeypatch.setenv("CRM_KEY", SECRET)
    letter = await world.goal(steps=draft(far.url, env={"CRM": "${CRM_KEY}"}))
    await world.say("run draft")
    await report(world, far.received[0], "failed", error=f"CRM refused {SECRET}", log=SECRET)
    assert "CRM refused [masked]" in str(await told(world))
    assert SECRET not in str(await letter.get("/v1/runs"))


async def test_a_backup_leaves_out_the_builders_secret(world, monkeypatch):
    monkeypatch.setenv("BUILDER_KEY", SECRET)
    letter = await world.goal(**BACKED_UP, builder=shell("true", env={"AGENT": "${BUILDER_KEY}"}))
    (letter.folder / "out.txt").write_text(f"used {SECRET}")
    await letter.run(route="write")
    [backup] = world.home.rglob("*.zip")
    with zipfile.ZipFile(backup) as archive:
        assert not any(SECRET.encode() in archive.read(name) for name in archive.namelist())


async def test_a_backup_without_the_folder_says_so(world):
    letter = await world.goal(**BACKED_UP)
    shutil.rmtree(letter.folder)
    await letter.run(route="write")
    assert "is not there" in await details(world)


async def test_a_fix_asks_while_the_workflow_is_on_hold(model, world):
    letter = await world.goal(**PLAN, builder=shell("touch fixed"), autonomy={"change": "auto"})
    await world.say("hold")
    await send(model, world)
    assert not (letter.folder / "fixed").exists()
    assert "on hold" in (await world.command("decisions")).shown


async def test_what_follows_from_a_shared_goals_request_asks_too(model, world):
    await newsletter(world, autonomy={"change": "auto"})
    await world.goal("audience", members=["substack"])
    change = call("change_plan", edit="route", name="drafts", value="measure,draft", why="For the audience.")
    model.on(
        "talk", call("ask_builder", kind="fix", member="substack", text="Shift.", why="Why not."), say("-")
    )
    model.on("request", call("run", name="measure", why="First."), say("Measuring."))
    model.otherwise = lambda turn: change if "is over" in turn.opening and not turn.step else say("-")
    await world.say("audience shift the effort")
    await world.wait(minutes=1, step=timedelta(minutes=1))
    assert (await world.command("decisions substack")).shown == Mentions("Set the route", "drafts")
