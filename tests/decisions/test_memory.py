"""Reading and editing a goal's memory."""

from tests.decisions.kit import TONE, carded, change, keep_alive, page, remembered
from tests.facts import Mentions
from tests.world import ANA, BEN, CHANNEL, PULSE


async def add(world, text, *, user=ANA, **more):
    memory = await page(world, "memory", user=user)
    await world.click(memory, "Add a line", user=user)
    assert await world.submit({"text": text} | more, user=user) == {}
    return memory


async def standing(world, letter):
    _, card = await carded(world, letter, **TONE)
    await world.click(card, "Dry")
    await world.choose(await page(world, "memory"), "Edit")


async def test_a_line_is_dated_stamped_and_read_by_the_workflow(world, letter):
    await add(world, "Never post\non Sundays")
    memory = await add(world, "Short titles win", user=BEN, section="Lessons")
    await letter.ask()

    assert "Lessons\nShort titles win" in memory.shown
    assert await remembered(letter) == (
        "# Substack: goal memory\n\n"
        "## Owner preferences and answers\n\n- 2027-01-04 (Ana, owner): Never post on Sundays\n\n"
        "## Decisions and outcomes\n\n"
        "## Lessons\n\n- 2027-01-04 (Ben, collaborator): Short titles win\n\n"
        "## Open bets\n\n"
        "## Waiting on the owner\n\n- 2027-01-04: Publish the draft?\n"
    )


async def test_memory_asked_for_in_a_channel_is_answered_privately(world, letter):
    await add(world, "Never post on Sundays")

    [reply] = await world.say(f"{PULSE} substack memory", channel=CHANNEL)
    assert reply.only_for == ANA
    assert "Never post on Sundays" in reply.shown


async def test_memory_on_the_screen_shows_what_waits_now(world, letter):
    memory = await page(world, "memory")
    assert "Nothing yet" in memory.shown

    asked = await letter.ask()
    assert "Waiting on the owner\nPublish the draft?" in memory.shown
    await letter.post(f"/v1/decisions/{asked['id']}/withdraw", {"reason": "Done"})
    assert "Nothing yet" in memory.shown


async def test_a_line_is_edited_from_home(world, letter):
    await add(world, "Never post on Sundays")
    home = await world.open_home()
    await world.click(home, "Open")
    await world.click(home, "Memory")
    await world.choose(world.slack.modal(ANA), "Edit")
    await world.submit({"text": "Never post at weekends"})

    assert "Never post at weekends" in world.slack.modal(ANA).shown
    assert "Sundays" not in await remembered(letter)
    logged = (await page(world, "log")).shown
    assert logged == Mentions("Reworded", "Never post on Sundays", "Never post at weekends")
    assert logged == Mentions("Added", "Never post on Sundays")


async def test_a_collaborator_cannot_touch_an_owners_line(world, letter):
    await add(world, "Never post on Sundays")
    memory = await page(world, "memory", user=BEN)
    refusal = "Only the owner of Substack can change an owner’s line; ask @Ana."

    [told] = await world.choose(memory, "Remove", user=BEN)
    assert told.shown == refusal
    await world.choose(memory, "Edit", user=BEN)
    assert refusal in world.slack.modal(BEN).shown
    assert "Never post on Sundays" in await remembered(letter)


async def test_the_owner_removes_a_collaborators_line_and_the_log_keeps_it(world, letter):
    await add(world, "Short titles win", user=BEN)
    await world.choose(await page(world, "memory"), "Remove")

    assert "Short titles" not in await remembered(letter)
    assert (await page(world, "log")).shown == Mentions("Removed", "Short titles win")


async def test_a_line_removed_while_its_form_was_open_is_not_brought_back(world, letter):
    memory = await add(world, "Short titles win", user=BEN)
    await world.choose(memory, "Edit", user=BEN)
    await world.choose(await page(world, "memory"), "Remove")

    assert await world.submit({"text": "Long ones"}, user=BEN) == {"text": Mentions("no longer")}


async def test_a_standing_answer_saved_unchanged_still_stands(world, letter):
    await standing(world, letter)
    await world.submit({"section": "Lessons"})

    assert (await letter.ask(**TONE))["state"] == "answered"
    assert "## Lessons\n\n- 2027-01-04 (Ana, owner): “Which tone?” → Dry" in await remembered(letter)


async def test_a_reworded_standing_answer_is_asked_again_and_replaced_by_the_new_one(world, letter):
    await standing(world, letter)
    await world.submit({"text": "Dry, except at Christmas"})

    _, card = await carded(world, letter, **TONE)
    await world.click(card, "Warm")
    assert "Christmas" not in await remembered(letter)


async def test_an_approval_shows_for_14_days_and_a_persons_own_words_stay(world, letter):
    for question, form in (("One?", {"option": "Publish"}), ("Two?", {"text": "Ask legal first"})):
        asked, card = await carded(world, letter, question)
        await change(world, card, form)
        await letter.post(f"/v1/decisions/{asked['id']}/applied")

    await keep_alive(world, letter, days=13)
    assert "One?" in await remembered(letter)
    await keep_alive(world, letter, days=1)
    memory = await remembered(letter)
    assert "One?" not in memory
    assert "Ask legal first" in memory
    assert "One?" in (await page(world, "log")).shown


async def test_emptying_the_last_page_shows_the_one_before(world, letter):
    asked = [await letter.ask(f"Draft {number}?") for number in range(21)]
    memory = await page(world, "memory")
    await world.click(memory, "Next")
    assert "Draft 20?" in memory.shown

    await letter.post(f"/v1/decisions/{asked[20]['id']}/withdraw", {"reason": "Done"})
    assert "Draft 19?" in memory.shown
