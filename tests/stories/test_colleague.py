"""With a model, Pulse checks the goal, does what it may, and turns the rest into a card."""

from tests.agent.kit import newsletter, ran
from tests.model.scripts import call, say


async def test_the_owner_asks_for_growth_and_approves_what_goes_out(model, world):
    letter = await newsletter(world)
    model.on(
        "talk",
        call("read", what="overview"),
        call("run", name="draft", why="There is no draft.")
        + call("run", name="growth", why="It is starved."),
        say("I started a draft. Publishing waits for you."),
    )
    model.on("news", say("The draft is ready."))

    reply, card, result = await world.say("Can you get growth going again?")
    assert "on track" in model.asked("talk")[1].result
    assert reply.shown == "I started a draft. Publishing waits for you."
    assert result.shown == "The draft is ready."
    assert "measure → draft → publish (others see it)" in card.shown
    assert ran(letter) == ["draft"]

    await world.click(card, "Accept")
    assert ran(letter) == ["draft", "measure", "draft", "publish"]
    assert "Applied: The run of growth succeeded." in card.shown
    assert (await letter.status())["value"] == 6500


async def test_a_healthy_goal_is_checked_daily_in_two_requests_and_in_silence(model, world):
    letter = await newsletter(world)
    for day in range(1, 4):
        await world.wait(days=1)
        await letter.report(6490 + 18 * day)

    review, *checks = model.requests
    assert review.kind == "plan_review"
    assert [request.step for request in checks] == [0, 1] * 3
    assert len(model.requests[-2].body["messages"]) == 1
    assert (await letter.status())["verdict"]["status"] == "on_track"
    assert world.news() == []
