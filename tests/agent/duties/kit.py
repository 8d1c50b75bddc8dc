"""What the stories about the agent's own work share."""

from datetime import timedelta

from tests.agent.kit import RISING
from tests.model.scripts import call, say
from tests.world import ANA, START

# A goal that needs no attention for weeks, so that every message is one that the test caused.
CALM = {"metrics": {"subscribers": {"fresh_for": "90d"}}, "no_run_after": "off"}
RUN = [{"label": "Retry", "effect": "run"}, {"label": "Skip", "effect": "run"}]
CONCERN = {
    "severity": "low",
    "classification": "data",
    "impact": "Some.",
    "evidence": "The log.",
    "reproduction": "Run it.",
}


async def calm(world, slug="substack", **settings):
    letter = await world.goal(slug, **CALM | settings)
    await letter.history(RISING)
    return letter


async def mornings(world, days=1):
    """Through that many checks and daily messages. Gives what the owner was sent."""
    for _ in range(days):
        check = world.now.replace(hour=8, minute=45, second=0, microsecond=0)
        check += timedelta(days=check <= world.now)
        await world.wait_until(check, step=timedelta(days=1))
        await world.wait(minutes=15)
    return world.news()


async def does(model, world, *calls):
    """Has the agent make these calls in a talk with the owner. Gives what each told it."""
    model.on("talk", *calls, say("Done."))
    await world.say("substack please see to it")
    return [request.result for request in model.asked("talk")[-len(calls) :]]


async def overview(model, world):
    [read] = await does(model, world, call("read", what="overview"))
    return read


def conclude(outcome, summary="As it stands.", **more):
    return call("conclude", outcome=outcome, summary=summary, **more)


def advise(**arguments):
    return lambda request: call("advise", decision=request.number("decision"), **arguments)


def ago(**length):
    return START - timedelta(**length)


async def shown(world, word):
    return (await world.command(f"{word} substack")).shown


async def goal_page(world, user=ANA):
    home = await world.open_home(user)
    if "Open" in home.buttons:
        await world.click(home, "Open", user=user)
    return world.slack.home(user)


async def details(world):
    await world.click(await goal_page(world), "Details")
    text = world.slack.modal(ANA).shown
    world.slack.close_modal(ANA)
    return text
