"""What the model answers reaches the person who asked, whole and readable."""

from tests.agent.kit import newsletter, ran, watched
from tests.agent.loop.kit import finish, mid_turn, shown
from tests.facts import Mentions
from tests.model.scripts import Reply, call, say
from tests.world import DEV

BESIDE_A_CALL = say("No more weekends.") + call("read", what="plan")
CUT_OFF = Reply(call("run", name="draft", why="Half meant.").blocks, "max_tokens")


async def test_an_answer_beside_a_call_comes_back_empty_and_is_asked_for_again(model, world):
    await watched(world)
    model.on("talk", BESIDE_A_CALL, Reply([]), say("No more weekends."))
    assert shown(await world.say("Please skip weekends.")) == ["No more weekends."]


async def test_an_answer_that_never_comes_does_not_pass_for_one(model, world):
    await watched(world)
    model.on("talk", BESIDE_A_CALL, Reply([]), say("-"))
    [reply] = await world.say("Please skip weekends.")
    assert "gave no answer" in reply.shown


async def test_an_older_models_answer_beside_a_call_is_kept(model, world):
    await watched(world)
    model.hides_prose_beside_calls = False
    model.on("talk", BESIDE_A_CALL, Reply([]), Reply([]))
    assert shown(await world.say("Please skip weekends.")) == ["No more weekends."]


async def test_long_thinking_leaves_room_for_the_answer(model, world):
    await watched(world)
    model.on("talk", say("Pears.", thinking=20_000))
    assert shown(await world.say("Think hard.")) == ["Pears."]


async def test_a_reply_that_is_cut_off_runs_nothing_and_is_asked_for_once_more(model, world):
    letter = await newsletter(world)
    model.on("talk", CUT_OFF, say("Here I am."), CUT_OFF, CUT_OFF)
    assert shown(await world.say("Are you there?")) == ["Here I am."]
    assert shown(await world.say("And now?")) == [Mentions("could not finish", "cut off")]
    assert ran(letter) == []


async def test_a_reply_that_is_cut_off_is_not_asked_for_again_past_a_cap(model, world):
    await world.restart(pulse_goal_daily_usd=0.3)
    await watched(world)
    model.on("talk", say("Never.", thinking=10**6))
    assert any("could not finish" in each for each in shown(await world.say("Think hard.")))
    assert len(model.requests) == 1


async def test_markdown_is_rendered_in_an_answer_and_left_out_of_a_card(model, world):
    await watched(world)
    asking = call("ask_owner", question="Write on **pears**?", options=["Yes", "No"])
    model.on("talk", asking, say("**At risk.** See [the run](https://example.com/_7_)."))
    [reply, *_] = await world.say("How are we doing?")
    assert (reply.shown, reply.links) == (
        "At risk. See the run (https://example.com/_7_).",
        ["https://example.com/_7_"],
    )
    assert "Write on pears?" in (await world.command("decisions")).shown


async def test_an_answer_whose_placeholder_was_deleted_is_posted_afresh(model, world):
    await newsletter(world)
    held, sign = await mid_turn(model, world, then=say("Here I am."))
    world.slack.remove(sign)
    await finish(world, held)
    assert shown(world.news()) == ["Here I am."]


async def test_a_key_for_several_workspaces_works_once_an_admin_names_one(model, world):
    await watched(world)
    model.workspace = "wrkspc_01"
    await world.say("Are you there?")
    [told] = world.dms(DEV)
    assert "ANTHROPIC_WORKSPACE_ID" in told.shown
    model.on("talk", say("Here I am."))
    await world.restart(anthropic_workspace_id="wrkspc_01")
    assert world.news()[-1].shown == "Here I am."
