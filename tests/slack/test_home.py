"""The Home tab and its buttons."""

import re

import pytest

from tests.world import ANA, BEN, CLEO, DEV, GUEST, OUTSIDER


async def goal_page(world, user=ANA):
    home = await world.open_home(user)
    await world.click(home, "Open", user=user)
    return home


async def test_with_no_goals_home_shows_how_to_start(world):
    assert "Ask an admin" in (await world.open_home(CLEO)).shown
    home = await world.open_home()
    await world.click(home, "New goal")
    await world.submit({"Name": "Substack", "objective": "Grow it", "number": "subscribers"})
    assert "Substack" in home.shown


async def test_the_messages_tab_publishes_nothing(world):
    await world.slack.open_home(ANA, tab="messages")
    await world.settle()
    assert world.slack.home(ANA) is None


@pytest.mark.parametrize("user", [GUEST, OUTSIDER])
async def test_guests_and_outsiders_see_no_goal(world, user):
    await world.goal()
    home = await world.open_home(user)
    assert "for full members" in home.shown
    assert home.buttons == []


async def test_a_decision_appears_at_once_and_is_answered_in_place(world):
    letter = await world.goal()
    home = await world.open_home(BEN)
    asked = await letter.ask(recommend="Publish")
    await world.click(home, "Accept", user=BEN)
    assert (await letter.decision(asked))["answer"]["by"] == BEN
    assert "Accept" not in home.buttons


@pytest.mark.parametrize(
    ("user", "more"),
    [
        (
            ANA,
            [
                "Type a reading",
                "Publish",
                "Details",
                "Whole log",
                "Memory",
                "Edit",
                "Autonomy",
                "Focus",
                "Connect",
                "Pause the goal",
            ],
        ),
        (BEN, ["Type a reading", "Publish", "Details", "Whole log", "Memory"]),
        (CLEO, []),
        (DEV, []),
    ],
)
async def test_a_goals_page_offers_each_person_what_they_may_do(world, user, more):
    letter = await world.goal()
    await letter.report(6490)
    await letter.ask()
    page = await goal_page(world, user)
    assert "6,490 subscribers" in page.shown
    assert ("Publish the draft?" in page.shown) == bool(more)
    assert [each for each in page.buttons if each not in ("Hold", "Something else")] == ["← All goals", *more]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Type a reading", "For which day?"),
        ("Whole log", "What was decided"),
        ("Memory", "What I remember"),
        ("Edit", "Edit goal"),
        ("Connect", "/ping/"),
    ],
)
async def test_each_button_on_a_goals_page_opens_its_window(world, label, expected):
    await world.goal()
    await world.click(await goal_page(world), label)
    assert expected in world.slack.modal(ANA).shown


async def test_a_goals_page_follows_a_typed_reading_and_its_undo(world):
    letter = await world.goal()
    await letter.report(6400)
    page = await goal_page(world)
    await world.click(page, "Type a reading")
    await world.submit({"value": "6490"})
    assert "6,490 subscribers" in page.shown
    await world.click(world.slack.modal(ANA), "Undo")
    assert "6,400 subscribers" in page.shown


async def test_a_goal_is_paused_and_resumed_from_its_page(world):
    letter = await world.goal()
    page = await goal_page(world)
    await world.click(page, "Pause the goal")
    assert (await letter.status())["paused"]
    await world.click(page, "Resume")
    assert not (await letter.status())["paused"]
    await world.click(page, "← All goals")
    assert "Your goals" in page.shown


async def test_a_button_on_a_page_that_is_out_of_date_explains_itself(world):
    await world.goal()
    page = await goal_page(world)
    world.slack.rate_limit("views.publish", retry_after=60)
    await world.command(f"transfer substack <@{CLEO}>", user=DEV)
    await world.click(page, "Pause the goal")
    assert "Only the owner of Substack can pause it; ask @Cleo." in world.slack.modal(ANA).shown


async def test_a_page_goes_when_its_goal_is_made_private_or_archived(world):
    await world.goal()
    members, owners = await goal_page(world, CLEO), await goal_page(world)
    await world.goal(private=True)
    assert "Substack" not in members.shown
    await world.command("archive substack")
    assert "Substack" not in owners.shown


async def test_sixty_goals_are_paged_with_those_that_need_someone_first(world):
    goals = [await world.goal(f"g{number:02}") for number in range(60)]
    for goal in goals[-5:]:
        for number in range(4):
            await goal.ask(f"Question {number}?", recommend="Publish", why="It is ready.", blocks="The issue")
    home = await world.open_home()
    listed = re.findall(r"\bg\d\d\b", home.shown)
    assert listed[0] == "g55"
    while "Next" in home.buttons:
        await world.click(home, "Next")
        listed += re.findall(r"\bg\d\d\b", home.shown)
    assert sorted(listed) == [f"g{number:02}" for number in range(60)]
    await world.click(home, "Previous")
    assert "Next" in home.buttons


async def test_a_page_with_more_decisions_than_fit_leads_to_them_all(world):
    letter = await world.goal()
    for number in range(30):
        await letter.ask(f"Question {number}?", recommend="Publish", why="It is ready.", blocks="The issue")
    page = await goal_page(world)
    assert "Pause the goal" in page.buttons
    await world.click(page, "All decisions")
    while "Next" in world.slack.modal(ANA).buttons:
        await world.click(world.slack.modal(ANA), "Next")
    assert "Question 29?" in world.slack.modal(ANA).shown
