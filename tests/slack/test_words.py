"""Every word, wherever it can be said."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.slack.kit import PLACES, bound_thread, public, tell, values
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, PULSE, SHARED

everywhere = pytest.mark.parametrize("place", PLACES)

ANSWERS = [
    ("help", "report GOAL 6490"),
    ("list", "Substack"),
    ("status GOAL", "6,490 subscribers"),
    ("check GOAL", "6,490 subscribers"),
    ("decisions GOAL", "Publish the draft?"),
    ("log GOAL", "What was decided"),
    ("memory GOAL", "What I remember"),
    ("connect GOAL", "/ping/"),
    ("report GOAL", "Type a reading"),
    ("run GOAL", "I only watch Substack"),
    ("run GOAL growth", "I only watch Substack"),
    ("stop GOAL", "I only watch Substack"),
    ("hold GOAL", "I only watch Substack"),
    ("doctor", "Slack"),
]


@everywhere
async def test_the_words_that_change_nothing(world, place):
    letter = await world.goal()
    await letter.report(6490)
    await letter.ask()
    for text, expected in ANSWERS:
        reply = await tell(world, place, text)
        assert expected in reply.shown, text
        personal = text.split()[0] in ("log", "memory", "connect", "doctor")
        assert reply.only_for == ANA or place == "dm" or not personal, text
    assert "/ping/" not in public(world)


@everywhere
async def test_a_typed_reading_counts_until_it_is_retracted(world, place):
    letter = await world.goal()
    await letter.report(6400)
    assert (await tell(world, place, "report GOAL 6,490")).shown == Mentions(
        "Recorded 6,490 subscribers", "Substack"
    )
    assert (await letter.status())["value"] == 6490
    assert "Retracted 6,490 subscribers" in (await tell(world, place, "retract GOAL")).shown
    assert (await letter.status())["value"] == 6400


@everywhere
async def test_undo_takes_a_typed_reading_back(world, place):
    letter = await world.goal()
    echo = await tell(world, place, "report GOAL 6490")
    await world.click(echo, "Undo")
    assert "Retracted 6,490 subscribers" in echo.shown
    assert (await letter.status())["status"] == "not_measured"


@everywhere
async def test_pause_and_resume(world, place):
    letter = await world.goal()
    assert "is paused for" in (await tell(world, place, "pause GOAL for 2 weeks")).shown
    assert (await letter.status())["paused"]
    assert "watching again" in (await tell(world, place, "resume GOAL")).shown
    assert not (await letter.status())["paused"]


@everywhere
async def test_snooze_keeps_an_alarm_out_of_the_daily_message(world, place):
    await world.goal(no_run_after="off")
    await world.wait(days=3, step=timedelta(days=1))
    assert (await tell(world, place, "snooze GOAL 60h")).shown == Mentions("snoozed", "60 hours")
    world.news()
    await world.wait(days=1)
    assert world.news() == []


@everywhere
@pytest.mark.parametrize(("text", "title"), [("new", "New goal"), ("edit GOAL", "Edit goal")])
async def test_a_word_that_needs_a_form_leads_to_it(world, place, text, title):
    await world.goal()
    if reply := await tell(world, place, text):
        await world.click(reply, reply.buttons[0])
    assert world.slack.modal(ANA).title == title


@everywhere
async def test_transfer_tells_both_owners_and_ends_the_credentials(world, place):
    letter = await world.goal()
    reply = await tell(world, place, f"transfer GOAL to <@{CLEO}|cleo>", user=DEV)
    assert "@Cleo now owns" in reply.shown
    assert "You now own" in world.dms(CLEO)[0].shown
    assert world.dms(ANA)[-1].shown == Mentions("@Dev handed Substack", "@Cleo")
    await letter.get("/v1/goal", expect=401)
    assert all(letter.ping_url not in each.shown for each in world.dms(ANA))


async def test_a_new_owner_gets_the_card_that_blocks_work(world):
    letter = await world.goal()
    await letter.ask(blocks="Monday's issue")
    await world.command(f"transfer substack <@{CLEO}>", user=DEV)
    assert "Publish" in world.dms(CLEO)[-1].buttons


@everywhere
async def test_archive_and_unarchive(world, place):
    await world.goal()
    assert "Substack is archived" in (await tell(world, place, "archive GOAL", user=DEV)).shown
    assert "@Dev archived Substack" in world.dms()[-1].shown
    assert "Substack" not in (await world.command("list")).shown
    assert "`substack`" in (await world.command("unarchive", user=DEV)).text
    reply = await tell(world, "mention" if place == "thread" else place, "unarchive GOAL", user=DEV)
    assert "Substack is back" in reply.shown
    assert "@Dev brought Substack" in world.dms()[-1].shown
    assert "Substack" in (await world.command("list")).shown


@pytest.mark.parametrize("place", ["slash", "mention", "thread"])
async def test_a_digest_is_set_sent_and_stopped(world, place):
    await world.goal()
    assert "at 08:30" in (await tell(world, place, "digest here at 8:30 all")).shown
    before = len([each for each in world.slack.messages(CHANNEL) if each.user == "UBOT"])
    await world.command("digest now")
    assert len([each for each in world.slack.messages(CHANNEL) if each.user == "UBOT"]) > before
    assert "no more digests" in (await tell(world, place, "digest off")).shown


async def test_a_digest_is_refused_where_pulse_cannot_post(world):
    await world.goal()
    world.slack.add_channel("COTHER", "other", bot_is_member=False)
    assert "/invite @Pulse" in (await world.command("digest here", channel="COTHER")).shown
    assert "another organisation" in (await world.command("digest here", channel=SHARED)).shown
    assert "in a channel" in (await tell(world, "dm", "digest here")).shown


BAD = [
    ("report substack lots", "is not a number"),
    ("report substack nan", "is not a number"),
    ("report substack views=3", "has no metric"),
    ("pause substack 3 months", "days or weeks"),
    ("resume substack", "is not paused"),
    ("retract substack", "no reading to retract"),
    ("status substack twice over", "I did not expect"),
    ("digest here 25:00", "is not a time of day"),
    ("digest here nosuch", "There is no goal"),
    ("digest", "digest here 09:00"),
    ("transfer substack", "Say who takes the goal over"),
    (f"transfer substack <@{ANA}>", "already owns"),
    ("transfer substack <@UGUEST>", "Gil is not a full member"),
    ("unarchive substack", "Substack is not archived. No goal is archived"),
    ("frobnicate R&amp;D", "“frobnicate R&D” is not one of my commands"),
]


async def test_bad_input_gets_its_cause_and_changes_nothing(world):
    letter = await world.goal()
    before = await letter.status()
    for text, expected in BAD:
        assert expected in (await world.command(text)).shown, text
    assert await letter.status() == before


REWRITTEN = [
    "Report Substack 6490",
    "REPORT SUBSTACK-PULSE 6490.",
    "*report* _substack_ `6490`",
    "`report substack 6490`",
    "```report substack 6490```",
    "report “substack” ‘6,490’",
    "report\u00a0substack\n6490\u200b",
    "report substack <tel:6490|6490>",
    "report substack subscribers=6490",
    "report substack Subscribers = 6490",
    "report substack 6490 subscribers",
    "report substack subscribers: 6.49k",
    "Substack Pulse, report 6490!",
    "substack-pulse: report 6 490",
    "&gt; report substack 6490",
    "• report substack 6490",
    " /pulse report substack 6490",
    f"{PULSE} — report substack 6490",
    "report substack 6490 <@UBOT|pulse>",
]


async def test_text_as_phones_and_slack_rewrite_it_still_parses(world):
    await world.goal()
    await world.goal("other")
    for text in REWRITTEN:
        [reply] = await world.say(text)
        assert reply.shown == Mentions("Recorded 6,490 subscribers", "Substack"), text


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Weekly letter", "weekly Letter"),
        ("Рассылка", "рассылка"),
        ("Ana's list", "Ana’s list"),
        ("acme.io", "<http://acme.io|acme.io>"),
    ],
)
async def test_a_goal_answers_to_the_name_that_people_see(world, name, typed):
    letter = await world.goal(name=name)
    await world.goal("other")
    await world.say(f"report {typed} 5")
    assert await values(letter) == [5]


async def test_a_metric_answers_to_its_name_in_words_and_to_its_unit(world):
    await world.goal(metrics={"subscribers": {}, "paid_readers": {"unit": "patrons"}})
    for text in ("report 7 000 paid readers", "report Paid readers 7 thousand", "report 7 thousand patrons"):
        assert "Recorded 7,000 patrons" in (await tell(world, "dm", text)).shown, text
    await world.say("report 5")
    assert "Retracted 7,000 patrons" in (await tell(world, "dm", "retract paid readers")).shown


async def test_a_number_is_never_taken_for_a_goal(world):
    year = await world.goal("goal-2027", name="2027")
    await world.say("report 2027")
    assert await values(year) == [2027]


async def test_text_is_a_command_only_if_the_whole_of_it_is_one(world):
    letter = await world.goal()
    thread = await bound_thread(world)
    for text in ("stop worrying about that", "pause for thought", "check back at 5", "report looks good"):
        [reply] = await world.say(text, thread=thread)
        assert "I understand commands" in reply.shown, text
    assert not (await letter.status())["paused"]


async def test_in_a_thread_its_own_metric_wins_over_a_goal_of_that_name(world):
    letter = await world.goal(metrics={"subscribers": {}, "signups": {"kind": "count"}})
    await world.goal("signups")
    await world.say("report signups 5", user=BEN, thread=await bound_thread(world))
    assert await values(letter, "signups") == [5]


@pytest.mark.parametrize(
    ("typed", "said"), [("60h", "60 hours"), ("150m", "150 minutes"), ("2d 30m", "2 days and 30 minutes")]
)
async def test_a_length_that_was_typed_is_answered_and_logged_unrounded(world, typed, said):
    await world.goal()
    assert f"for {said}" in (await world.command(f"pause substack {typed}")).shown
    assert f"for {said}" in (await world.command("log substack")).shown
