"""What a finished turn leaves in the conversation, which every later request pays for."""

from tests.agent.kit import newsletter
from tests.model.scripts import call, say


async def test_a_talk_leaves_what_was_said_and_done_but_not_what_was_read(model, world):
    await newsletter(world)
    model.on(
        "talk", call("read", what="soul") + call("run", name="draft", why="None is ready."), say("On it.")
    )
    await world.say("We need something on pears.")
    assert "Grow the newsletter" in model.asked("talk")[1].everything
    await world.say("Anything else worth knowing?")

    kept = model.requests[-1].everything
    assert all(words in kept for words in ("pears", "Started a run of draft", "On it."))
    assert "Grow the newsletter" not in kept


async def test_a_finished_review_leaves_one_line(model, world):
    await newsletter(world)
    model.on("review_finalize", call("conclude", outcome="done", summary="All is steady.", days=7))
    await world.say("review")
    await world.say("What did you find there?")

    opening, _enclosure = model.requests[-1].body["messages"]
    assert "Review: All is steady." in opening["content"][0]["text"]


async def test_a_verdict_sent_beside_a_call_that_failed_is_asked_for_again(model, world):
    letter = await newsletter(world)
    hasty = call("run", name="nowhere", why="Why not.") + call(
        "conclude", outcome="on_track", summary="Ran it."
    )
    model.on("check", hasty, call("conclude", outcome="at_risk", summary="It could not be run."))
    await world.say("check")

    assert (await letter.status())["verdict"]["reason"] == "It could not be run."
