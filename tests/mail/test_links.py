"""A link carries a person's authority: for one decision, once, and only while they still have it."""

import asyncio
import json

import pytest

from tests.decisions.kit import SPEND, TONE, digest, page, remembered
from tests.facts import Mentions
from tests.goals.kit import DAY, steady
from tests.mail.kit import mailed_digest, mailed_question, sign_up, visit
from tests.world import ANA, BEN, DEV


async def is_open(goal, asked):
    return (await goal.decision(asked))["state"] == "open"


async def change_the_goal(world, goal, **changes):
    await world.goal(**json.loads((goal.folder / "workflow.yml").read_text()) | changes)


async def test_opening_a_link_or_posting_nothing_to_it_changes_nothing(world, office):
    goal, asked, mail = await mailed_question(world, office, recommend="Publish")
    for link in mail.links.values():
        for method in ("HEAD", "GET"):
            assert (await visit(world, link, method))[0] == 200
    assert (await visit(world, mail.links["Accept"], "POST"))[0] == 400
    assert await is_open(goal, asked)
    assert (await visit(world, mail.links["Accept"], "POST", option="0"))[0] == 200


async def test_an_answer_updates_every_slack_copy_and_says_who_and_how(world, office):
    goal, asked, mail = await mailed_question(world, office, user=BEN, blocks="Monday's issue")
    copies = [*world.news(), await digest(world)]
    await visit(world, mail.links["Hold"], "POST", option="1", reason="Too long")

    answer = (await goal.decision(asked))["answer"]
    assert answer.items() >= {"option": "Hold", "by": BEN, "by_email": True, "reason": "Too long"}.items()
    assert len(copies) == 2
    assert all(each.shown == Mentions("by @Ben", "by email") and not each.buttons for each in copies)
    line = "“Publish the draft?” → Hold (answered by email)"
    assert await remembered(goal) == Mentions(f"(Ben, collaborator): {line}", "Too long")
    log = (await page(world, "log")).shown
    assert line in log and "@Ben" in log


async def test_of_many_confirmations_at_once_one_counts(world, office):
    goal, _, mail = await mailed_question(world, office)
    tries = [visit(world, mail.links["Publish"], "POST", option=str(each % 2)) for each in range(6)]
    assert sorted(status for status, _ in await asyncio.gather(*tries)) == [200, *[409] * 5]
    assert (await remembered(goal)).count("answered by email") == 1


async def test_a_late_link_says_who_was_first(world, office):
    goal, asked, mail = await mailed_question(world, office)
    await world.click(await digest(world), "Hold", user=BEN)
    for method in ("GET", "POST"):
        status, words = await visit(world, mail.links["Publish"], method, option="0")
        assert (status, words == Mentions("Ben already answered", "Hold")) == (409, True)
    assert (await goal.decision(asked))["answer"]["option"] == "Hold"


async def test_a_withdrawn_question_says_why(world, office):
    goal, asked, mail = await mailed_question(world, office)
    await goal.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": "The draft is gone"})
    status, words = await visit(world, mail.links["Publish"], "POST", option="0")
    assert (status, words == Mentions("withdrawn", "The draft is gone")) == (409, True)


async def test_a_link_outlasts_a_restart_and_expires_after_a_week(world, office):
    goal, asked, mail = await mailed_question(world, office)
    await world.restart()
    await world.wait(days=7, minutes=-1, step=7 * DAY)
    assert (await visit(world, mail.links["Publish"]))[0] == 200
    await world.wait(minutes=1)
    status, words = await visit(world, mail.links["Publish"], "POST", option="0")
    assert (status, "has expired" in words) == (410, True)
    assert await is_open(goal, asked)


async def test_a_link_with_any_part_changed_or_lost_is_not_valid(world, office):
    goal, asked, mail = await mailed_question(world, office, user=BEN)
    grave = await goal.ask("Buy ads?", SPEND)
    await sign_up(world, office)
    base, _, token = mail.links["Something else"].rpartition("/")
    altered = [token[:-1], token + "0", "", "é", token.replace(BEN, ANA)]
    digits = [place for place, each in enumerate(token) if each.isdigit()]
    altered += [f"{token[:at]}{(int(token[at]) + 1) % 10}{token[at + 1 :]}" for at in digits]
    altered.append(mail.links["Stop these emails"].rpartition("/")[2])
    for each in altered:
        status, words = await visit(world, f"{base}/{each}", "POST", option="0")
        assert (status, "Publish" in words) == (404, False)
    assert (await visit(world, f"/email/stop/{token}", "POST"))[0] == 404
    assert await is_open(goal, asked) and await is_open(goal, grave)


@pytest.mark.parametrize("private", [False, True])
async def test_someone_who_no_longer_steers_can_neither_read_nor_answer(world, office, private):
    goal, asked, mail = await mailed_question(world, office, user=BEN)
    await change_the_goal(world, goal, collaborators=[], private=private)
    for method in ("GET", "POST"):
        status, words = await visit(world, mail.links["Publish"], method, option="0")
        assert (status, "draft" in words, "Substack" in words) == (403, False, not private)
    assert await is_open(goal, asked)


async def test_someone_who_has_left_slack_cannot_confirm(world, office):
    goal, asked, mail = await mailed_question(world, office, user=BEN)
    world.slack.users[BEN].deleted = True
    await world.wait(minutes=2)
    assert (await visit(world, mail.links["Publish"], "POST", option="0"))[0] == 403
    assert await is_open(goal, asked)


async def test_an_archived_goal_takes_no_answer(world, office):
    _, _, mail = await mailed_question(world, office)
    await world.command("archive substack", user=DEV)
    status, words = await visit(world, mail.links["Publish"], "POST", option="0")
    assert (status, "archived" in words) == (403, True)


@pytest.mark.parametrize(
    ("form", "says"),
    [
        ({"option": "7"}, "Choose an answer"),
        ({"option": "-1", "text": "Later"}, "Choose an answer"),
        ({"option": "0", "text": "but not to Acme"}, "either an option or your own words"),
        ({"option": "0", "reason": "x" * 1_001}, "shorten it to 1,000"),
        ({"option": "0", "reason": "x" * 2_000_000}, "too long"),
    ],
)
async def test_a_form_that_is_no_clear_answer_is_sent_back(world, office, form, says):
    goal, asked, mail = await mailed_question(world, office)
    status, words = await visit(world, mail.links["Publish"], "POST", **form)
    assert (status, says in words) == (400, True)
    assert await is_open(goal, asked)


async def test_an_approval_cannot_be_made_to_stand_by_email(world, office):
    goal, _, mail = await mailed_question(world, office)
    await visit(world, mail.links["Publish"], "POST", option="0", always="on")
    assert (await goal.ask())["state"] == "open"


@pytest.mark.parametrize(("label", "seen"), [("Publish", True), ("Hold", False)])
async def test_the_page_says_which_answer_other_people_will_see(world, office, label, seen):
    options = [{"label": "Publish", "effect": "outward"}, {"label": "Hold", "effect": "run"}]
    _, _, mail = await mailed_question(world, office, "Publish?", options)
    assert ("Other people" in (await visit(world, mail.links[label]))[1]) is seen


async def test_a_preference_stands_as_its_page_says(world, office):
    goal, _, mail = await mailed_question(world, office, **TONE)
    assert "asked again" in (await visit(world, mail.links["Dry"]))[1]
    await visit(world, mail.links["Dry"], "POST", option="1")
    assert (await goal.ask(**TONE))["answer"]["option"] == "Dry"


async def test_an_answer_to_pulses_own_card_starts_what_the_page_describes(world, office):
    goal = await steady(world, steps={"post": {"command": ["touch", "posted"], "effect": "outward"}})
    await world.command("run substack post", user=BEN)
    await sign_up(world, office)
    mail = await mailed_digest(world, office)
    link = next(iter(mail.links.values()))
    _, words = await visit(world, link)
    assert words == Mentions("step post", "others see it") and "what is described" in words
    assert not (goal.folder / "posted").exists()
    await visit(world, link, "POST", option="0")
    assert (goal.folder / "posted").exists()


async def test_the_page_shows_all_of_a_question_that_the_mail_cut_short(world, office):
    question = "Publish? " + "Some detail. " * 1_000 + "It goes to Acme."
    _, _, mail = await mailed_question(world, office, question)
    assert "Acme" not in mail.text
    assert question in (await visit(world, mail.links["Read it all"]))[1]


async def test_a_link_that_is_pasted_into_a_report_is_masked(world, office):
    goal, _, mail = await mailed_question(world, office)
    asked = await goal.ask(f"Is this yours? {mail.links['Publish']}")
    assert asked["question"].endswith("/email/answer/[masked]?option=0")
