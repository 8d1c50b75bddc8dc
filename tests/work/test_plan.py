"""Edits to the plan: what each needs, its revision, and Undo."""

import pytest
from sqlmodel import select

from pulse.errors import Conflict
from storage.tables import Revision
from tests.agent.kit import TARGET, newsletter, ran, step
from tests.decisions.kit import digest, page
from tests.facts import Mentions
from tests.work.kit import details, pulse_tries, reapply, with_steps
from tests.world import ANA, BEN

AUTO = {"change": "auto"}
PLAN = {
    "metrics": TARGET | {"opens": {}},
    "schedules": [
        {"cron": "0 8 * * *", "route": "drafts"},
        {"cron": "0 3 * * *", "route": "nightly", "external": True},
    ],
    **with_steps(draft=step("run", env={"TOPIC": "dogs", "API_URL": "here", "LOGIN": "${HOME}"})),
}


async def edit(model, world, kind, name, value):
    return await pulse_tries(model, world, "change_plan", edit=kind, name=name, value=value)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            ("route", "drafts", "measure, draft"),
            "Set the route drafts to run measure → draft, instead of draft",
        ),
        (("schedule", "drafts", "0 8,20 * * *"), "at 08:00 and 20:00 every day, instead of at 08:00 every"),
        (("step", "draft", "TOPIC=cats"), "Set TOPIC in the step draft to “cats”, instead of “dogs”"),
        (("step", "draft", "timeout=150m"), "Set the time limit of the step draft to 150 minutes"),
        (("metric", "clicks", "count"), "Added the supporting metric clicks (an amount each time)"),
    ],
)
async def test_at_change_auto_a_harmless_edit_is_made_logged_and_can_be_undone(model, world, change, said):
    letter = await newsletter(world, autonomy=AUTO, routes={"drafts": ["draft"]}, **PLAN)
    _, card = await edit(model, world, *change)
    log = await page(world, "log")
    assert card is None
    assert said in log.shown
    await world.click(log, "Undo")
    assert "To undo" in log.shown
    # Nothing differs from the folder any more, so it applies.
    await reapply(world, letter)


@pytest.mark.parametrize(
    ("change", "because", "owners"),
    [
        (("route", "growth", "publish"), "does something that other people see", False),
        (("step", "draft", "TOPIC=cats"), "does something that other people see", False),
        (("schedule", "growth", "0 9 * * *"), "does something that other people see", False),
        (("route", "drafts", "draft, advertise"), "spends money", True),
        (("schedule", "drafts", "0 8 * * 1"), "loosens an alarm", True),
        (("schedule", "drafts", None), "deletes something and loosens an alarm", True),
        (("route", "growth", None), "deletes something", True),
        (("metric", "opens", None), "deletes something", True),
    ],
)
async def test_change_auto_is_not_enough_for_these_edits(model, world, change, because, owners):
    await newsletter(world, autonomy=AUTO, **PLAN)
    _, card = await edit(model, world, *change)
    assert f"it {because} ·" in card.shown
    assert ("The owner decides" in card.shown) == owners
    assert "Revision" not in await details(world)


async def test_the_card_for_a_schedule_says_in_plain_words_what_would_run_and_when(model, world):
    await newsletter(world, timezone="Europe/Berlin")
    _, card = await edit(model, world, "schedule", "growth", "0 8 * * 1-5")
    assert card.shown.splitlines()[:3] == [
        "Set growth to run at 08:00 on Monday through Friday?",
        "Each run of growth is measure → draft → publish (others see it).",
        "Times are in Europe/Berlin.",
    ]


async def test_some_edits_cannot_even_be_proposed(model, world):
    await newsletter(world, **PLAN)
    for *change, says in [
        ("step", "publish", "effect=run", "you can set only timeout"),
        ("step", "draft", "API_URL=there", "you can set only timeout, TOPIC,"),
        ("step", "draft", "LOGIN=mine", "you can set only"),
        ("step", "draft", "TOPIC=${HOME}", "you can set only"),
        ("route", "publish", "draft", "is a step’s name"),
        ("route", "drafts", "draft, proofread", "which the plan lacks"),
        ("route", "drafts", None, "has a schedule"),
        ("schedule", "nightly", "0 4 * * *", "starts elsewhere"),
        ("schedule", "drafts", "0 4 * *", "is not a cron line"),
        ("metric", "subscribers", None, "the owner’s to choose"),
    ]:
        result, card = await edit(model, world, *change)
        assert (says in result, card) == (True, None), result


async def test_an_approved_edit_is_a_revision_with_its_author_and_reason(model, world):
    letter = await newsletter(world)
    _, card = await edit(model, world, "route", "drafts", "measure, draft")
    await world.click(card, "Change")
    assert "Always" not in world.slack.modal(ANA).shown
    await world.submit({"option": "Make the change"})
    await world.say("run drafts")
    assert ran(letter) == ["measure", "draft"]
    assert await details(world) == Mentions("Revision 2", "route drafts")
    revisions = select(Revision.person, Revision.reason)
    assert await world.pulse.services.database.read(lambda tx: tx.exec(revisions).all()) == [
        (ANA, "It should help.")
    ]


async def test_an_edit_approved_after_another_is_asked_again_and_keeps_the_other(model, world):
    letter = await newsletter(world)
    _, card = await edit(model, world, "route", "drafts", "measure, draft")
    await reapply(world, letter, routes={"drafts": ["draft"], "growth": ["publish"]})
    [again] = await world.click(card, "Accept")
    await world.click(again, "Accept")
    await world.say("run drafts")
    await world.say("run growth")
    assert ran(letter) == ["measure", "draft", "publish"]


async def test_an_edit_of_something_that_has_changed_since_is_dropped(model, world):
    letter = await newsletter(world)
    _, card = await edit(model, world, "route", "drafts", "measure, draft")
    await reapply(world, letter, routes={"drafts": ["publish"]})
    assert await world.click(card, "Accept") == []
    assert card.shown == Mentions("nothing was done", "changed since")


async def test_a_collaborators_undo_passes_the_gate(model, world):
    letter = await newsletter(world)
    _, card = await edit(model, world, "route", "drafts", "measure, draft")
    await world.click(card, "Accept")
    await world.click(await page(world, "log", user=BEN), "Undo", user=BEN)
    asked = world.dms(BEN)[-1]
    assert asked.shown == Mentions("route drafts", "run draft,", "measure → draft?")
    assert asked.buttons == ["Take it back"]
    [told] = await world.click(await digest(world), "Accept", user=BEN)
    assert "You asked" in told.shown
    await world.click(await page(world, "decisions"), "Accept")
    await world.say("run drafts")
    assert ran(letter) == ["draft"]


async def test_undo_does_not_leave_a_schedule_with_nothing_to_run(model, world):
    await newsletter(world, autonomy=AUTO, **PLAN)
    await edit(model, world, "route", "counts", "measure")
    await edit(model, world, "schedule", "counts", "0 7 * * *")
    [refusal] = await world.click(await page(world, "log"), "Undo", nth=1)
    assert refusal.shown == Mentions("counts", "nothing to run")


async def test_apply_shows_pulses_edit_and_overwrites_it_only_by_force(model, world):
    letter = await newsletter(world, autonomy=AUTO)
    await edit(model, world, "route", "drafts", "measure, draft")
    with pytest.raises(Conflict, match=r'routes.drafts: \["measure", "draft"\] in Pulse, \["draft"\] in'):
        await reapply(world, letter)
    await reapply(world, letter, force=True)
    await world.say("run drafts")
    assert ran(letter) == ["draft"]
