"""What the stories about email share."""

import html
import re

from tests.goals.kit import DAY, steady
from tests.world import ANA


async def told(world, text, *, user=ANA):
    return (await world.command(text, user=user)).shown


async def sign_up(world, office, user=ANA, address=None):
    await world.command(f"email {address or f'{user[1:].lower()}@example.com'}", user=user)
    [invitation] = office.news()
    return await told(world, f"email {invitation.code}", user=user)


async def next_morning(world, office):
    await world.wait_until(world.now.replace(hour=9, minute=0, second=0) + DAY, step=DAY)
    return office.news()


async def mailed_digest(world, office, user=ANA):
    await world.command("email digest now", user=user)
    [mail] = office.news()
    return mail


async def mailed_question(world, office, *question, user=ANA, **more):
    """Gives the goal, its open question, and a digest that holds it."""
    goal = await steady(world)
    asked = await goal.ask(*question, **more)
    await sign_up(world, office, user)
    return goal, asked, await mailed_digest(world, office, user)


async def visit(world, link, method="GET", **form):
    """As through the proxy. Gives the status, and the words on the page."""
    async with world.http.request(method, link.removeprefix(world.settings.url), data=form or None) as reply:
        assert reply.content_type == "text/html"
        body = (await reply.text()).partition("<main>")[2]
    await world.settle()
    return reply.status, html.unescape(re.sub(r"<[^>]*>", "", body))
