"""Where a goal may be seen, and access that changes. The table of who may do what is in tests/access."""

from datetime import timedelta

import pytest

from tests.facts import Mentions
from tests.slack.kit import bound_thread, public
from tests.world import ANA, BEN, CHANNEL, CLEO, DEV, GUEST, OUTSIDER, PULSE, SHARED

OWNER = "UOLA"
WHOM_TO_ASK = ("ask @Ola", "ask a workspace admin", "ask one of them")


@pytest.fixture(autouse=True)
def _more_people(stopped_world):
    stopped_world.slack.add_user(OWNER, "Ola")


def refused(replies):
    return not replies or any(whom in replies[0].shown for whom in WHOM_TO_ASK)


async def test_a_collaborator_who_becomes_a_guest_loses_access(world):
    await world.goal()
    await world.say("status", user=BEN)
    world.slack.users[BEN].guest = True
    await world.wait(minutes=1)
    assert refused(await world.say("status", user=BEN))


async def test_members_may_make_their_own_goals_where_that_is_switched_on(stopped_world):
    world = stopped_world
    await world.start(pulse_create="members")
    await world.command("new", user=CLEO)
    form = {"Name": "Blog", "objective": "Grow it", "number": "readers"}
    assert "Only admins" in str(await world.submit(form | {"Owner": BEN}, user=CLEO))
    assert await world.submit({"Owner": CLEO}, user=CLEO) == {}


async def test_someone_named_in_the_settings_is_an_admin(stopped_world):
    await stopped_world.start(pulse_admins=[CLEO, GUEST])
    assert not refused(await stopped_world.say("new", user=CLEO))
    assert refused(await stopped_world.say("new", user=GUEST))


async def test_a_private_goal_is_never_shown_in_a_channel(world):
    await world.goal("layoffs", private=True)
    await world.goal()
    for text in ("status layoffs", "report layoffs 5", "layoffs how is it?", "pause layoffs", "edit layoffs"):
        [reply] = await world.say(f"{PULSE} {text}", channel=CHANNEL)
        assert reply.only_for == ANA
        assert "Layoffs" in reply.shown
    for text in ("list", "status", "digest now", "digest here layoffs", "archive layoffs", "unarchive"):
        await world.say(f"{PULSE} {text}", channel=CHANNEL)
    assert "layoffs" not in public(world).lower()


async def test_to_a_member_a_private_goal_is_as_if_it_were_not_there(world):
    await world.goal("layoffs", name="Secret plan", private=True)
    await world.goal()
    for text in ("status GOAL", "GOAL-pulse", "report GOAL 5", "log GOAL"):
        real, invented = [
            (await world.command(text.replace("GOAL", slug), user=CLEO)).shown.replace(slug, "GOAL")
            for slug in ("layoffs", "nothing")
        ]
        assert real == invented
    assert "Secret" not in (await world.command("list", user=CLEO)).shown
    assert "Secret" not in (await world.open_home(CLEO)).shown


async def test_an_admin_sees_only_the_name_and_owner_of_a_private_goal(world):
    secret = await world.goal("layoffs", private=True, owner=OWNER)
    await secret.report(4321)
    assert (await world.command("list", user=DEV)).shown == Mentions("Layoffs", "private to @Ola")
    for text in ("list", "status layoffs", "log layoffs"):
        assert "4,321" not in (await world.command(text, user=DEV)).shown
    assert "now owns Layoffs" in (await world.command(f"transfer layoffs <@{BEN}>", user=DEV)).shown


async def test_someone_whose_only_goal_is_private_is_offered_it_privately(world):
    await world.goal("layoffs", private=True)
    [picker] = await world.say(f"{PULSE} status", channel=CHANNEL)
    await world.click(picker, "Layoffs")
    assert world.slack.ephemerals(ANA)[-1].shown == Mentions("Layoffs", "not measured")
    assert public(world) == ""


async def test_a_thread_says_no_more_once_its_goal_is_private(world):
    letter = await world.goal()
    thread = await bound_thread(world)
    await world.goal(private=True)
    await letter.report(4321)
    [to_owner], [to_member] = [await world.say("status", user=user, thread=thread) for user in (ANA, CLEO)]
    assert "4,321" in to_owner.shown
    assert "4,321" not in to_member.shown + public(world)


async def test_a_goal_made_private_while_its_answer_waits_is_not_posted(world):
    await world.goal()
    world.slack.rate_limit("chat.postMessage", retry_after=30)
    await world.say(f"{PULSE} status substack", channel=CHANNEL)
    await world.goal(private=True)
    await world.wait(minutes=1)
    assert public(world) == ""
    assert "Substack" in world.slack.ephemerals(ANA)[0].shown


async def test_a_collaborator_removed_while_their_answer_waits_does_not_get_it(world):
    letter = await world.goal(private=True)
    await letter.report(4321)
    world.slack.rate_limit("chat.postMessage", retry_after=30)
    await world.say("status", user=BEN)
    await world.goal(private=True, collaborators=[])
    await world.wait(minutes=1)
    assert world.news(BEN) == []


async def test_in_a_shared_channel_a_member_is_answered_by_dm_and_an_outsider_not_at_all(world):
    await world.goal()
    [reply] = await world.say(f"{PULSE} status substack", channel=SHARED)
    assert reply.channel == world.slack.dm(ANA)
    assert await world.say(f"{PULSE} status substack", user=OUTSIDER, channel=SHARED) == []
    assert await world.say("status", user=OUTSIDER, thread=world.said) == []


async def test_a_digest_stops_when_its_channel_becomes_shared(world):
    await world.goal()
    await world.command("digest here 11:00")
    world.slack.channels[CHANNEL].shared = True
    await world.wait(days=1, step=timedelta(hours=12))
    assert public(world) == ""
    assert "another organisation" in world.news(DEV)[0].shown


async def test_what_a_workflow_or_a_person_wrote_stays_text(world):
    loud = "<!channel> @here <@UBEN> <https://example.com|your bank>"
    letter = await world.goal(
        name=loud, metrics={"subscribers": {"unit": loud}}, soul=f"## Objective\n\n{loud}"
    )
    await letter.report(5)
    await letter.ask(loud, (loud, "No"), recommend=loud, why=loud, blocks=loud)
    await letter.run("failed", error=loud)
    await letter.run("failed", error=loud)
    for text in (
        "list",
        "digest now",
        "status",
        *(f"substack {word}" for word in ("", "report 6", "decisions", "connect", "stop", "pause", "log")),
    ):
        await world.say(f"{PULSE} {text}", channel=CHANNEL)
    await world.click(await world.open_home(), "Open")
    messages = [*world.slack.posted[CHANNEL].values(), *world.dms(), *world.slack.whispered]
    for surface in [each for each in messages if each.user == "UBOT"] + [world.slack.home(ANA)]:
        assert set(surface.pings) <= {f"<@{ANA}>"}, surface.shown
        assert "your bank" not in surface.shown.replace("|your bank", "")
