"""A link in a mail is no way round the rule that nobody approves what they asked for."""

from tests.agent.kit import newsletter, ran
from tests.mail.kit import mailed_digest, sign_up, visit
from tests.world import BEN


async def test_a_collaborator_cannot_approve_their_own_run_by_mail(world, office):
    letter = await newsletter(world)
    await world.say("run growth", user=BEN)
    await sign_up(world, office, BEN)
    mail = await mailed_digest(world, office, BEN)
    _, words = await visit(world, mail.links["Accept"], "POST", option="0")

    assert ("You asked" in words, ran(letter)) == (True, [])
