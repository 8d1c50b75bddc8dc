"""A decision's draft and its files."""

import csv
import hashlib
import io
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.decisions import drafts
from tests.facts import Mentions
from tests.team.kit import cron, essay, file, news, png, posts, trio
from tests.world import ANA, BEN, CLEO

POST = "# Herons\n\nThey stand **still**. <!channel> [Read on](https://example.com/a?token=abcdef123456)\n"


def boxes(world, user=ANA):
    inputs = [each for each in world.slack.modal(user).blocks if each.get("block_id", "").startswith("part")]
    return {each["block_id"]: each["element"].get("initial_value", "") for each in inputs}


async def test_the_card_shows_the_draft_and_an_answer_gives_it_back_exactly(world):
    goal = await cron(world)
    asked = await goal.ask(draft=POST)
    [card] = world.news()
    assert card.shown == Mentions("They stand still", "<!channel>", "token=abcdef123456") and card.pings == []
    await world.click(card, "Publish")
    answer = (await goal.decision(asked))["answer"]
    assert answer["draft"] == POST and "edited" not in answer


@pytest.mark.parametrize("length", [5_000, 20_000])
async def test_a_long_draft_is_edited_in_parts_and_stays_in_the_log(world, length):
    goal, text = await cron(world), essay(length - 20)
    asked = await goal.ask(draft=text, recommend="Publish")
    [card] = world.news()
    assert ("Accept" in card.buttons) == (length == 5_000)
    await world.click(card, "Edit")
    parts = boxes(world)
    assert all(len(each) <= 2_400 for each in parts.values()) and len(parts) > 2
    assert await world.submit({"part2": parts["part2"].replace("Herons", "Egrets", 1)}) == {}
    before, after = text.split(parts["part2"])
    edited = before + parts["part2"].replace("Herons", "Egrets", 1) + after
    answer = (await goal.decision(asked))["answer"]
    assert (answer["option"], answer["draft"], answer["edited"]) == ("Publish", edited, True)

    await world.restart(after=timedelta(days=200))
    [log] = await world.say("log substack")
    await world.click(log, "Read the draft")
    assert "Egrets" in world.slack.modal(ANA).shown
    [sent] = await world.click(log, "Export as CSV")
    rows = csv.DictReader(io.StringIO(sent.files[0].content.decode("utf-8-sig"), newline=""))
    assert [each["Draft"] for each in rows if each["Draft"]] == [edited]


async def test_an_edit_resets_agreement_and_nobody_approves_an_older_text(world):
    goal = await trio(world)
    asked = await goal.ask(draft=POST, quorum=2)
    [ana], [ben], [cleo] = news(world)
    await world.click(ana, "Publish")
    await world.click(cleo, "Something else", user=CLEO)
    await world.click(ana, "Edit")
    await world.click(ben, "Edit", user=BEN)
    await world.submit({"part1": "Herons fly."}, user=BEN)
    [again] = world.news()
    assert again.shown == Mentions("Ben edited the draft") and "Herons fly." in cleo.shown
    assert "@Ben has agreed" in cleo.shown and "@Ana" not in cleo.shown
    assert "edited since" in str(await world.submit({"option": "Publish"}, user=CLEO))
    assert "Someone else has edited" in str(await world.submit({"part1": "Herons swim."}))
    await world.click(again, "Publish")
    assert (await goal.decision(asked))["answer"]["draft"] == "Herons fly.\n"


async def test_saving_it_unchanged_is_no_edit(world):
    goal = await cron(world)
    asked = await goal.ask(draft=POST, quorum=2)
    [ana], [ben], _ = news(world)
    await world.click(ana, "Publish")
    await world.click(ben, "Edit", user=BEN)
    await world.submit(user=BEN)
    assert (await goal.decision(asked))["answer"]["draft"] == POST


async def test_no_list_channel_or_other_caller_is_shown_it_or_approves_it_unseen(world):
    goal = await cron(world)
    asked = await goal.ask(draft=POST, recommend="Publish")
    await world.command("digest now")
    [page] = await world.say("decisions substack")
    for copy in (posts(world)[0], page, await world.open_home()):
        assert (
            "stand still" not in copy.shown
            and "Read and answer" in copy.buttons
            and "Accept" not in copy.buttons
        )
    await world.click(page, "Read and answer")
    assert "stand still" in world.slack.modal(ANA).shown
    await world.submit({"option": "Publish"})
    assert "Herons" not in str((await goal.get("/v1/context"))["answers"])
    assert (await goal.decision(asked))["answer"]["draft"] == POST


async def test_a_refusal_gives_no_draft_back_and_always_is_not_offered(world):
    goal = await cron(world)
    asked = await goal.ask(draft=POST)
    await world.click(world.news()[0], "Something else")
    assert "Always" not in world.slack.modal(ANA).shown
    await world.submit({"option": "No, none of these"})
    assert "draft" not in (await goal.decision(asked))["answer"]


async def test_pictures_show_on_the_card_and_every_file_is_in_its_thread(world):
    goal, files = (
        await cron(world),
        {"chart.png": png(), "plan.pdf": b"%PDF-1.7 " + b"x" * 3_000_000, "fake.png": b"no"},
    )
    await goal.ask(attachments=[file(f"../{name}", content) for name, content in files.items()], quorum=2)
    for user in (ANA, BEN):
        card = world.dms(user)[-1]
        under = world.slack.messages(card.channel, thread_ts=card.ts)
        assert {each.name: each.content for reply in under for each in reply.files} == files
        assert [each["alt_text"] for each in card.blocks if each["type"] == "image"] == ["chart.png"]
        assert card.shown == Mentions("chart.png", "plan.pdf (2.9 MB)", "thread")
        await world.click(card, "Publish", user=user)
    [log] = await world.say("log substack")
    [sent] = await world.click(log, "Export as CSV")
    assert hashlib.sha256(png()).hexdigest() in sent.files[0].content.decode()


async def test_a_picture_or_a_file_that_slack_refuses_costs_the_card_nothing_else(world):
    goal, world.slack.refuses_pictures = await cron(world), True
    world.slack.fail("files.completeUploadExternal", "file_uploads_disabled")
    await goal.ask(attachments=[file("a.png", png()), file("b.png", png())])
    await world.wait(seconds=10, step=timedelta(seconds=2))
    card = world.dms()[-1]
    assert "Publish" in card.buttons and "Slack may not have taken" in card.shown


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({"draft": "x" * 20_001}, "20,000"),
        ({"draft": " \n"}, "blank"),
        ({"attachments": [{"name": "a", "content": "not base64!"}]}, "base64"),
        ({"attachments": [file("a", b"")]}, "empty"),
        ({"attachments": [file("a", b"x")] * 11}, "10"),
        ({"attachments": [file("a", b"x" * (5 * 1024**2 + 1))]}, "over 5 MB"),
        ({"attachments": [file("a", b"x" * 3_600_000)] * 3}, "over 10 MB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
async def test_what_is_past_a_limit_is_refused(world, more, why):
    assert why in (await (await cron(world)).ask(**more, expect=400))["error"]


async def test_the_same_id_with_another_draft_or_file_is_another_decision(world):
    goal, first = await cron(world), {"id": "a", "draft": POST, "attachments": [file("a", b"1")]}
    for _ in range(2):
        await goal.ask(**first)
    await goal.ask(**first | {"draft": "Other."}, expect=409)
    await goal.ask(**first | {"attachments": [file("a", b"2")]}, expect=409)
    assert len(world.news()) == 1


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["word", " ", "\n", "\n\n", "🎉", "é"]), st.integers(1, 1_500)), max_size=8
    )
)
def test_any_text_fits_slacks_inputs_and_comes_back_whole(runs):
    text = ("a" + "".join(piece * times for piece, times in runs))[: drafts.LONGEST]
    parts = drafts.in_parts(text)
    assert all(len(each.encode("utf-16-le")) <= 6_000 for each in parts)
    assert drafts.edited(text, [each.strip() or None for each in parts]) == text
