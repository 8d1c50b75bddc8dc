"""What the stories about decisions share."""

from datetime import timedelta

from tests.world import ANA, CHANNEL

SPEND = [{"label": "Buy", "effect": "spend"}, {"label": "Wait", "effect": "run"}]
TONE = {"question": "Which tone?", "options": ["Warm", "Dry"], "kind": "preference"}


async def carded(world, letter, *question, **more):
    """Asks a question that blocks work, and gives it with the owner's card."""
    asked = await letter.ask(*question, **{"blocks": "Monday's issue"} | more)
    [card] = world.news()
    return asked, card


async def change(world, card, values, *, user=ANA):
    """Answers through the form, and gives its errors."""
    await world.click(card, "Change" if "Change" in card.buttons else "Something else", user=user)
    return await world.submit(values, user=user)


async def digest(world):
    await world.command("digest now")
    return world.slack.messages(CHANNEL)[-1]


async def page(world, word, *, user=ANA):
    """The answer to a word in the person's DM, which stays up to date."""
    [reply] = await world.say(f"{word} substack", user=user)
    return reply


async def remembered(letter):
    return (await letter.get("/v1/context"))["memory"]


async def keep_alive(world, letter, *, days):
    """Days pass with no alarm. Gives what the owner was sent."""
    for _ in range(days):
        await letter.report(world.now.toordinal())
        await world.wait(days=1, step=timedelta(hours=12))
    return world.news()
