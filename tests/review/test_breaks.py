"""A broken reference stops its run with the reason, and goes to the Builder."""

from datetime import timedelta

from tests.agent.kit import PLAN, ran
from tests.review.kit import AT_ELEVEN, NO_SCRIPT
from tests.work.kit import GROWTH, last_run, reapply, rewrite

REASON = "The step publish runs publish.sh, which is not in the workflow’s folder."
BUILDER = {
    "builder": {"command": ["sh", "-c", "cat > task; echo 'echo publish >> ran' > publish.sh; echo Done."]}
}


def fix_cards(world):
    return [each for each in world.dms() if "Have this fixed?" in each.shown and "Accept" in each.buttons]


async def is_stopped_with_the_reason(world):
    letter = await world.goal(**AT_ELEVEN | NO_SCRIPT)
    await world.wait(hours=1)
    run = await last_run(letter)
    assert (run["status"], ran(letter)) == ("failed", [])
    assert REASON in run["error"]
    [card] = fix_cards(world)
    assert REASON in card.shown


async def test_with_no_model_a_break_stops_the_run_before_its_first_step(world):
    await is_stopped_with_the_reason(world)


async def test_it_does_so_even_if_the_model_calls_the_plan_sound(model, world):
    await is_stopped_with_the_reason(world)
    assert [each.kind for each in model.requests] == ["plan_review"]


async def test_whoever_starts_the_run_is_told_why_and_other_routes_still_run(world):
    letter = await world.goal(**PLAN | NO_SCRIPT)
    assert any(REASON in each.shown and "failed" in each.shown for each in await world.say("run growth"))
    await world.say("run drafts")
    assert ran(letter) == ["draft"]


async def test_a_route_whose_only_step_is_misspelt_is_stopped_with_the_reason(world):
    letter = await world.goal(**AT_ELEVEN | {"routes": {"growth": ["mesure"]}})
    await world.wait(hours=1)
    assert "step mesure" in (await last_run(letter))["error"]


async def test_a_persons_run_of_a_route_with_an_unknown_step_starts_nothing_and_makes_one_fix(world):
    letter = await world.goal(**PLAN | {"routes": {"growth": ["measure", "darft"]}})
    for _ in range(2):
        assert any("not started growth" in each.shown for each in await world.say("run growth"))
    [card] = fix_cards(world)
    assert "step darft" in card.shown
    assert ran(letter) == []


async def test_a_break_that_stays_makes_one_card_and_raises_the_alarm(world):
    letter = await world.goal(**AT_ELEVEN | NO_SCRIPT)
    await world.wait(hours=1)
    [card] = fix_cards(world)
    await world.wait(days=1, step=timedelta(days=1))
    assert "failing" in await letter.alarms()
    assert "Accept" in card.buttons
    assert (await world.command("decisions")).shown.count("Have this fixed?") == 1


async def test_mending_the_plan_withdraws_the_card(world):
    letter = await world.goal(**AT_ELEVEN | NO_SCRIPT)
    await world.wait(hours=1)
    [card] = fix_cards(world)
    await reapply(world, letter, steps=PLAN["steps"])
    assert "whole again" in card.shown


async def test_at_change_ask_the_builder_gets_the_break_only_once_it_is_accepted(world):
    letter = await world.goal(**AT_ELEVEN | NO_SCRIPT | BUILDER)
    await world.wait(hours=1)
    assert not (letter.folder / "task").exists()
    await world.click(fix_cards(world)[0], "Accept")
    assert "publish.sh" in (letter.folder / "task").read_text()


async def test_at_change_auto_the_builder_mends_it_and_the_next_run_works(model, world):
    letter = await world.goal(**AT_ELEVEN | NO_SCRIPT | BUILDER, autonomy={"change": "auto"})
    await world.wait(hours=1)
    assert fix_cards(world) == []
    assert "map is clean" in model.turns("plan_review")[1].opening
    await world.say("run growth")
    assert ran(letter) == GROWTH


async def test_apply_names_each_break_and_still_applies(world, operator):
    letter = await world.goal(**AT_ELEVEN)
    rewrite(letter, **NO_SCRIPT, routes={"growth": ["darft", "publish"]})
    done = await operator.pulse("apply", str(letter.folder))
    assert done.out.splitlines() == [
        "Updated substack: steps and routes.",
        "Broken: The route growth names the step darft, which the plan lacks.",
        f"Broken: {REASON}",
    ]
