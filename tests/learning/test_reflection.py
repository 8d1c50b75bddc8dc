"""After a step that learns, one turn keeps its notes, and its next run is handed them."""

import pytest

from tests.agent.kit import step
from tests.facts import Mentions
from tests.learning.kit import STEPS, handed, reported, researched, with_draft, writes
from tests.model.scripts import Failure, call, say
from tests.work.chaos import CONCERN
from tests.work.kit import details, reapply


async def test_the_next_run_is_handed_its_own_learnings_and_all_knowledge(model, world):
    letter = await researched(model, world)
    model.on("reflection", writes("Keep subjects short."))
    await world.say("run draft")
    opening = model.turns("reflection")[-1].opening
    assert "Short subjects were opened most" in opening
    assert "subscribers" in opening
    learned = await handed(world, letter, "draft")
    assert "Keep subjects short." in learned
    assert "Readers are engineers." in learned
    assert "Read the forum." not in learned


async def test_fifty_reflections_leave_one_tidy_entry_and_count_a_concern_once_a_run(model, stopped_world):
    world = stopped_world
    await world.start(pulse_goal_daily_usd=100)
    letter = await researched(model, world)
    concern = call("raise_concern", **CONCERN, summary="The footer link is dead.")
    for run in range(1, 51):
        diary = "\n".join(f"- 2027-01-{day % 28 + 1:02}: Keep the subject short." for day in range(run))
        own = writes(f"{diary}\n- Use wording {run}.", summary=f"Subjects, take {run}")
        # Naming another step is refused, and so is a store that this step does not contribute to.
        trespass = writes("Mine now.", step="research") if run % 2 else writes("Mine now.", "knowledge")
        model.on("reflection", concern + concern + trespass, own)
        await reported(letter)
        assert [bool(each.get("is_error")) for each in model.requests[-1].results] == [False, False, True]
    context = await letter.get("/v1/context")
    assert context["learnings"] == [
        "draft: Subjects, take 50\n- 2027-01-01: Keep the subject short.\n- Use wording 50.",
        "research: Read the forum.\nRead the forum.",
    ]
    assert context["knowledge"] == ["research: Readers are engineers.\nReaders are engineers."]
    assert await details(world) == Mentions("The footer link is dead.", "low, open", "50 times")
    _, _, early, *_, last = model.turns("reflection")
    assert len(last.everything) < len(early.everything) + 20
    assert last.opening.count("Index: ") == 2


async def test_a_concern_that_the_step_printed_is_not_counted_again_by_its_reflection(model, world):
    await world.goal(steps={"draft": step("run", "echo CONCERNS: The link is dead", learn="links")})
    concern = call("raise_concern", **CONCERN, summary="The link is dead")
    model.on("reflection", concern + call("write_entry", store="learnings"))
    await world.say("run draft")
    assert await details(world) == Mentions("The link is dead", "low, open", "1 time")


async def test_an_entry_that_is_too_long_is_refused_and_the_old_one_stays(model, world):
    letter = await world.goal(steps=STEPS)
    long = "\n".join(f"Lesson {number} of many." for number in range(400))
    model.on("reflection", writes("Keep subjects short."), writes(long), say("-"), say("-"))
    await reported(letter)
    await reported(letter)
    assert "merge repeats" in model.asked("reflection")[2].result
    assert "Keep subjects short." in (await letter.get("/v1/context"))["learnings"][0]


@pytest.mark.parametrize(
    ("settings", "due"),
    [
        ({"learn": ""}, []),
        ({"lock_learnings": "Reviewed by legal"}, []),
        ({"lock_learnings": "Reviewed by legal", "knowledge": "topics"}, ["knowledge"]),
        ({"knowledge": "topics", "knowledge_access": "read"}, ["learnings"]),
        ({"knowledge_access": "write"}, ["learnings", "knowledge"]),
    ],
)
async def test_only_a_store_that_is_due_causes_a_turn(model, world, settings, due):
    await reported(await world.goal(steps=with_draft(**settings)))
    openings = [each.opening for each in model.turns("reflection")]
    assert len(openings) == bool(due)
    assert [store for store in ("learnings", "knowledge") if f"Due: {store}" in "".join(openings)] == due


async def test_a_step_that_is_kept_from_knowledge_reads_only_learnings(model, world):
    letter = await researched(model, world, with_draft(knowledge_access="off"))
    model.on("reflection", call("read_entry", step="research"))
    assert await handed(world, letter, "draft") == ""
    assert "Read the forum." in model.requests[-1].result
    assert "engineers" not in model.requests[-1].everything


async def test_a_lock_with_no_reason_is_reported_once_and_stays(model, world):
    letter = await world.goal(steps=with_draft(lock_learnings=True))
    await world.wait(days=1)
    await reapply(world, letter, name="The letter")
    await reported(letter)
    await world.wait(days=1)
    assert sum(each.shown == Mentions("lock_learnings", "no reason") for each in world.dms()) == 1
    assert model.asked("reflection") == []


async def test_only_the_three_newest_runs_wait_for_a_model_that_is_down(model, world):
    letter = await world.goal(steps=STEPS)
    model.down = Failure(529, "overloaded_error")
    for number in range(5):
        await reported(letter, f"Output {number}")
    model.down = None
    await world.wait(minutes=10)
    assert [each.opening[-8:] for each in model.turns("reflection")] == ["Output 2", "Output 3", "Output 4"]


async def test_reflections_leave_half_of_the_days_money_for_the_owner(model, world):
    letter = await world.goal(steps=STEPS)
    costly = writes("Keep subjects short.")
    costly.output_tokens = 60_000
    model.on("reflection", costly)
    await reported(letter)
    await reported(letter)
    model.on("talk", say("All is well."))
    [reply] = await world.say("How is it going with the drafts?")
    assert "All is well." in reply.shown
    assert len(model.turns("reflection")) == 1


async def test_with_no_model_a_step_still_gets_what_was_learned(model, world):
    letter = await researched(model, world)
    await reapply(world, letter, model=False)
    assert "Read the forum." in await handed(world, letter, "research")
    assert len(model.turns("reflection")) == 1
