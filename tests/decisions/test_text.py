"""What a workflow writes stays text, keeps no secret, and is never lost for being long."""

import copy
import json

import pytest

from tests.decisions.kit import carded, change, digest, keep_alive, page, remembered
from tests.facts import Mentions
from tests.world import ANA, BEN

LOUD = "<!channel> @here <@UCLEO> <https://evil.example|bank> *b*"
SECRET = "xoxb-" + "1234567890-abcdefghij"


def assert_only_text(world):
    """Pulse names the people who own or answered something, and that is all that may be live."""
    slack = world.slack
    posted = [each for channel in slack.posted.values() for each in channel.values()]
    surfaces = [*posted, *slack.whispered, slack.home(ANA), slack.modal(ANA)]
    assert {ping for each in surfaces if each for ping in each.pings} <= {f"<@{ANA}>", f"<@{BEN}>"}


async def everywhere(world):
    return [await digest(world), await world.open_home(), await page(world, "decisions")]


async def test_a_question_is_text_wherever_it_is_shown(world, letter):
    fields = {name: f"{name} {LOUD}" for name in ("question", "why", "blocks", "subject", "recommend")}
    _, card = await carded(world, letter, **fields, options=[fields["recommend"], "<!here>"])
    [daily] = await keep_alive(world, letter, days=1)
    await world.click(card, "Change")

    for each in (card, daily, world.news(BEN)[-1], world.slack.modal(ANA), *await everywhere(world)):
        for name in ("question", "why", "blocks", "recommend"):
            assert fields[name] in each.shown
    assert fields["question"] in (await page(world, "memory")).shown
    assert_only_text(world)


async def test_an_answer_and_its_result_are_text_wherever_they_are_shown(world, letter):
    asked, card = await carded(world, letter, LOUD, ["<!here> @channel", "Hold"], kind="preference")
    old = copy.deepcopy(card.blocks)
    await world.click(card, "<!here> @channel")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"ok": False, "result": f"result {LOUD}"})
    await letter.ask(LOUD, ["<!here> @channel", "Hold"], kind="preference")

    for each in (card, *(await everywhere(world))[1:], await page(world, "log")):
        assert f"result {LOUD}" in each.shown
        assert "→ <!here> @channel" in each.shown
    assert "→ <!here> @channel" in (await page(world, "memory")).shown
    assert_only_text(world)

    [daily] = await keep_alive(world, letter, days=1)
    assert f"result {LOUD}" in daily.shown
    card.blocks = old
    [late] = await world.click(card, "Hold")
    assert "<!here> @channel" in late.shown
    assert_only_text(world)


async def test_a_withdrawal_is_text_wherever_it_is_shown(world, letter):
    asked, card = await carded(world, letter)
    old = copy.deepcopy(card.blocks)
    await letter.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": LOUD, "evidence": f"see {LOUD}"})

    assert LOUD in card.shown
    assert f"see {LOUD}" in (await page(world, "log")).shown
    assert_only_text(world)
    card.blocks = old
    [late] = await world.click(card, "Hold")
    assert "<!channel> @here" in late.shown
    assert_only_text(world)


async def test_an_error_and_a_reason_for_not_measuring_are_text_wherever_they_are_shown(world, letter):
    await letter.report(unavailable=f"unavailable {LOUD}")
    for _ in range(2):
        await letter.run("failed", error=f"error {LOUD}")
    await world.wait(days=1)
    alarm, *_, daily = world.news()
    home = (await everywhere(world))[1]
    await world.click(home, "Open")

    for each in (alarm, daily, home, await page(world, "status")):
        assert f"unavailable {LOUD}" in each.shown
        assert f"error {LOUD}" in each.shown
    await world.command("list")
    await world.command("retract substack")
    assert_only_text(world)


async def test_colour_codes_and_marks_that_reverse_text_are_dropped(world, letter):
    _, card = await carded(world, letter, "Send \x1b[31mreport\u202efdp.exe\x00?")

    assert card.shown.startswith("Send reportfdp.exe?")


async def test_a_secret_in_any_report_is_masked_before_it_is_stored_or_shown(world, letter):
    told = f"it said {SECRET}"
    fields = dict.fromkeys(("question", "why", "blocks", "subject", "recommend"), told)
    asked, card = await carded(world, letter, **fields, options=[told, "Hold"])
    await world.click(card, "Accept")
    await letter.post(f"/v1/decisions/{asked['id']}/applied", {"ok": False, "result": told})
    other = await letter.ask()
    await letter.post(f"/v1/decisions/{other['id']}/withdraw", {"reason": told, "evidence": told})
    await letter.report(unavailable=told, action=told)
    step = {"name": "post", "status": "failed", "error": told}
    run = await letter.run("failed", error=told, log=f"{letter.token} {letter.ping_url}", steps=[step])
    await world.http.post(f"{letter.ping_url}/fail", data=told)
    await world.settle()

    assert card.shown == Mentions("Failed", "it said [masked]")
    assert run["log"] == f"[masked] {world.url}/ping/[masked]"
    assert SECRET not in json.dumps([each.blocks for each in world.dms()])
    await world.stop()
    stored = b"".join(each.read_bytes() for each in (world.home / "store").iterdir() if each.is_file())
    stored += world.stored().encode()
    assert b"it said [masked]" in stored
    assert SECRET.encode() not in stored
    assert letter.token.encode() not in stored


@pytest.mark.parametrize("word", ["w{:04} ", "<&{:03}>", "https://example.com/{:04} "])
async def test_a_question_of_20000_characters_is_trimmed_on_the_card_and_whole_in_the_form(
    world, letter, word
):
    question = "".join(word.format(number) for number in range(4_000))[:20_000].strip()
    asked, card = await carded(world, letter, question, why="y" * 2_000)
    for each in (card, *await everywhere(world)):
        assert len(each.shown) < 3_000
        assert "Read it all" in each.buttons

    await world.click(card, "Read it all")
    form = world.slack.modal(ANA).shown
    assert question in form.replace("\n", " " * (" " in word))
    await world.submit({"option": "Hold"})
    assert (await letter.decision(asked))["question"].startswith(question)
    assert "→ Hold" in await remembered(letter)


@pytest.mark.parametrize("field", ["why", "blocks"])
async def test_whatever_a_list_cuts_short_can_be_read_whole(world, letter, field):
    long = "It goes on. " * 100 + "But the last word matters."
    await letter.ask(recommend="Publish", **{field: long})

    await world.click(await digest(world), "Read it all")
    assert long in world.slack.modal(ANA).shown


@pytest.mark.parametrize("stem", ["Title", "A title that goes on and on " * 10], ids=["short", "long"])
async def test_any_of_40_options_can_be_read_and_chosen(world, letter, stem):
    options = [f"{stem.strip()} {number}" for number in range(1, 41)]
    asked, card = await carded(world, letter, "Which title?", options)
    await world.click(card, "Choose from 40")

    form = world.slack.modal(ANA)
    assert all(option in form.shown for option in options)
    [menu] = [block["element"] for block in form.blocks if block.get("block_id") == "option"]
    await world.submit({"option": menu["options"][39]["text"]["text"]})
    assert (await letter.decision(asked))["answer"]["option"] == options[39]


async def test_the_longest_answer_reaches_the_asker_and_can_be_edited_whole(world, letter):
    asked, card = await carded(world, letter, "q" * 500, ["r" * 300], recommend="r" * 300)
    await change(world, card, {"text": "&" * 1_500, "reason": "<" * 999 + "!"})

    assert (await letter.decision(asked))["answer"]["text"] == "&" * 1_500
    await page(world, "log")
    await world.choose(await page(world, "memory"), "Edit")
    assert "<" * 999 + "!" in world.slack.modal(ANA).shown
