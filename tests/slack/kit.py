"""The places where a person can talk to Pulse, and ways to look at what came of it."""

from tests.world import ANA, CHANNEL, PULSE

PLACES = ["slash", "mention", "thread", "dm"]


async def bound_thread(world, slug="substack"):
    """Gives the message at its top."""
    await world.say(f"{PULSE} {slug}-pulse how are we doing?", channel=CHANNEL)
    return world.said


async def tell(world, place, text, *, user=ANA):
    """Gives Pulse's one reply. GOAL stands for the slug, which a bound thread does without."""
    named = text.replace("GOAL", "substack")
    if place == "slash":
        return await world.command(named, user=user)
    if place == "thread":
        replies = await world.say(text.replace(" GOAL", ""), user=user, thread=await bound_thread(world))
    elif place == "mention":
        replies = await world.say(f"{PULSE} {named}", user=user, channel=CHANNEL)
    else:
        replies = await world.say(named, user=user)
    [reply] = [each for each in replies if each.channel == world.said.channel]
    return reply


async def goal_page(world, user=ANA):
    home = await world.open_home(user)
    await world.click(home, "Open", user=user)
    return home


def public(world, channel=CHANNEL):
    """All that Pulse has shown to everyone there."""
    posts = world.slack.posted[channel].values()
    return "\n".join(f"{each.username} {each.text} {each.shown}" for each in posts if each.user == "UBOT")


def calls(world, method):
    return [call for call in world.slack.calls if call.method == method]


def stored(world):
    return world.stored()


async def values(workflow, metric="subscribers"):
    listed = await workflow.get(f"/v1/readings?metric={metric}")
    return [each["value"] for each in listed["readings"]]
