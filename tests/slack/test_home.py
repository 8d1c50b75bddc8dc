"""The Home tab and its buttons."""

import re

import pytest

from tests.agent.duties.kit import CONCERN
from tests.facts import Mentions
from tests.slack.kit import goal_page
from tests.world import ANA, BEN, CLEO, DEV, GUEST, OUTSIDER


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
                "Talk to Pulse",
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
        (BEN, ["Type a reading", "Publish", "Talk to Pulse", "Details", "Whole log", "Memory"]),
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
    assert world.slack.modal(ANA).shown == Mentions("Only the owner", "Substack", "pause", "ask @Cleo")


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


async def read_every_page(world, surface, pattern):
    found = re.findall(pattern, surface.shown)
    while "Next" in surface.buttons:
        await world.click(surface, "Next")
        found += re.findall(pattern, surface.shown)
    return found


async def test_a_goal_leads_back_to_the_page_of_the_list_that_it_was_on(world):
    for number in range(16):
        await world.goal(f"g{number:02}")
    home = await world.open_home()
    for label in ("Next", "Open", "← All goals"):
        await world.click(home, label)
    assert "16 to 16 of 16" in home.shown


async def test_a_shared_goals_members_are_paged_and_can_be_opened(world):
    slugs = [f"g{number:02}" for number in range(12)]
    for slug in slugs:
        await world.goal(slug)
    await world.goal("audience", members=slugs)
    [status] = await world.say("status audience")
    page = await goal_page(world)
    for surface in (status, page):
        assert await read_every_page(world, surface, r"\bg\d\d\b") == slugs
    await world.click(page, "Open")
    assert page.shown == Mentions("G10", "not measured")


async def test_talk_to_pulse_starts_a_thread_that_is_the_goals(world):
    await world.goal()
    await world.goal("waitlist")
    [opener] = await world.click(await goal_page(world, BEN), "Talk to Pulse", user=BEN)
    [reply] = await world.say("report 6490", user=BEN, thread=opener)
    assert reply.shown == Mentions("Recorded 6,490 subscribers", "Substack")


async def test_details_fit_a_window_however_full_and_lead_to_every_line(world):
    letter = await world.goal(no_run_after="off")
    for number in range(20):
        await letter.post("/v1/concerns", CONCERN | {"summary": f"Worry {number} {'&' * 180}"})
        await letter.run("failed", error=f"Fault {number} {'<' * 500}")
    await world.click(await goal_page(world), "Details")
    window = world.slack.modal(ANA)
    assert window.shown.count("Worry") == 6
    assert "Spend this month" in window.shown
    for nth, word in enumerate(["Worry", "Fault"]):
        await world.click(window, "See all", nth=nth)
        assert sorted(map(int, await read_every_page(world, window, rf"{word} (\d+)"))) == list(range(20))
        await world.click(window, "← Details")


@pytest.mark.parametrize(
    ("label", "title"), [("Memory", "What I remember"), ("Whole log", "What was decided")]
)
async def test_details_lead_to_the_memory_and_the_log_and_back(world, label, title):
    await world.goal()
    await world.click(await goal_page(world), "Details")
    window = world.slack.modal(ANA)
    await world.click(window, label)
    assert title in window.shown
    await world.click(window, "← Details")
    assert "Spend this month" in window.shown


async def test_a_spreadsheet_is_suggested_to_those_who_may_import_until_there_is_history(world):
    letter = await world.goal()
    offers = [world.dms()[0], await goal_page(world), await world.command("status substack")]
    assert all("Drop a spreadsheet" in each.shown for each in [*offers, await world.command("help")])
    assert "Drop a spreadsheet" not in (await world.command("status substack", user=CLEO)).shown
    await letter.history(range(30))
    assert "Drop a spreadsheet" not in (await world.command("status substack")).shown


async def test_only_the_owner_is_offered_resume(world):
    await world.goal()
    await world.say("pause")
    for user, is_offered in ((ANA, True), (BEN, False)):
        await world.click(await world.open_home(user), "Open", user=user)
        assert ("Resume" in world.slack.home(user).buttons) is is_offered


async def test_a_goal_moves_up_the_list_when_its_alarm_opens(world):
    await world.goal("alpha")
    omega = await world.goal("omega")
    for _ in range(2):
        await omega.run("failed")
    listed = (await world.command("list")).shown
    assert listed.index("Omega") < listed.index("Alpha")
