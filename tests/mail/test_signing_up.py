"""Turning email on and off, and proving an address."""

import pytest

from tests.facts import Mentions
from tests.goals.kit import TOO_SLOW, steady
from tests.mail.kit import mailed_digest, mailed_question, next_morning, sign_up, told, visit
from tests.world import ANA, BEN, CHANNEL, CLEO, GUEST, PULSE


async def test_mail_begins_only_once_its_code_is_typed_in_slack(world, office):
    await steady(world, TOO_SLOW)
    assert "Email is off" in await told(world, "email")
    assert await told(world, "email ana@example.com") == Mentions("A code", "ana@example.com")
    [invitation] = office.news()
    assert (invitation.recipients, invitation.links) == (["ana@example.com"], {})
    assert "Ana asked" in invitation.text
    assert "no confirmed address" in await told(world, "email digest now")

    assert "goes to ana@example.com" in await told(world, f"email {invitation.code}")
    [daily] = await next_morning(world, office)
    assert daily.recipients == ["ana@example.com"]


async def test_an_address_that_is_never_proved_gets_nothing_more(world, office):
    await steady(world, TOO_SLOW)
    await world.command("email stranger@example.com")
    office.news()
    assert await next_morning(world, office) == []
    assert len(world.news()) == 1


async def test_a_code_works_once_for_an_hour_and_only_for_who_asked(world, office):
    await world.command("email ana@example.com")
    [first] = office.news()
    assert "No code" in await told(world, f"email {first.code}", user=BEN)
    assert "not the code" in await told(world, f"email {int(first.code) + 1}")
    await world.wait(hours=1)
    assert "No code" in await told(world, f"email {first.code}")

    await world.command("email ana@example.com")
    [second] = office.news()
    assert "Email goes to" in await told(world, f"email {second.code}")
    assert "No code" in await told(world, f"email {second.code}")


async def test_the_code_of_one_address_proves_no_other(world, office):
    await world.command("email ana@example.com")
    [own] = office.news()
    await world.command("email boss@example.com")
    assert "not the code" in await told(world, f"email {own.code}")


async def test_nobody_can_flood_an_address_with_codes(world, office):
    for _ in range(5):
        await world.command("email ben@example.com")
        await world.command("email off")
    assert "5 codes" in await told(world, "email ben@example.com")
    assert len(office.news()) == 5


async def test_an_address_as_slack_links_it_is_read_and_answered_privately(world, office):
    [reply] = await world.say(f"{PULSE} Email <mailto:a_n_a@example.com|a_n_a@example.com>.", channel=CHANNEL)
    assert reply in world.slack.whispered
    assert "a_n_a@example.com" in reply.shown
    assert office.news()[0].recipients == ["a_n_a@example.com"]


async def test_what_is_not_one_plain_address_is_refused(world, office):
    for typed in ["ana@", "a@example.com,b@example.com", "=?utf-8?q?x?=@example.com", "ä@example.com", "a@b"]:
        assert "give an address" in await told(world, f"email {typed}")
    assert "Write email you@example.com" in await told(world, "email a@example.com Bcc: b@example.com")
    assert office.news() == []


async def test_a_guest_gets_no_email(world, office):
    assert "full members" in await told(world, "email gil@example.com", user=GUEST)
    assert office.news() == []


async def test_with_no_mail_server_it_says_whom_to_ask(world):
    await world.restart(pulse_smtp_url=None)
    assert "set PULSE_SMTP_URL" in await told(world, "email ana@example.com")


async def test_off_ends_every_mail_and_every_link(world, office):
    _, _, mail = await mailed_question(world, office)
    await world.command("email digest 08:00")
    await world.command("email off")
    assert await next_morning(world, office) == []
    await sign_up(world, office)
    status, words = await visit(world, mail.links["Publish"], "POST", option="0")
    assert (status, "turned off" in words) == (410, True)


async def test_a_new_address_takes_over_when_it_is_proved_and_ends_the_old_links(world, office):
    _, _, old = await mailed_question(world, office)
    await world.command("email new@example.com")
    [invitation] = office.news()
    assert (await mailed_digest(world, office)).recipients == ["ana@example.com"]
    await world.command(f"email {invitation.code}")
    assert (await mailed_digest(world, office)).recipients == ["new@example.com"]
    assert (await visit(world, old.links["Publish"]))[0] == 410


async def test_the_daily_message_and_the_digest_are_turned_on_and_off_apart(world, office):
    goal = await steady(world, TOO_SLOW)
    await sign_up(world, office)
    await world.command("email daily off")
    assert "at 08:00 (UTC)" in await told(world, "email digest 8am")
    assert [each.subject for each in await next_morning(world, office)] == [
        Mentions("Daily digest", "1 off track")
    ]

    await world.command("email digest off")
    await world.command("email daily on")
    await goal.ask()
    [daily] = await next_morning(world, office)
    assert "is off track" in daily.subject


async def test_the_stop_link_asks_first_and_takes_a_mail_programs_one_click(world, office):
    _, _, mail = await mailed_question(world, office)
    link = mail.links["Stop these emails"]
    assert f"List-Unsubscribe: <{link}>\r\n".encode() in mail.raw
    assert "Stop these emails?" in (await visit(world, link))[1]
    assert "Email goes to" in await told(world, "email")

    assert (await visit(world, link, "POST", **{"List-Unsubscribe": "One-Click"}))[0] == 200
    assert "Email is off" in await told(world, "email")
    assert "turned them off" in world.news()[-1].shown


@pytest.mark.parametrize(("user", "says"), [(ANA, "is private"), (CLEO, "There is no goal")])
async def test_a_digest_of_a_private_goal_is_refused_without_giving_it_away(world, office, user, says):
    await steady(world, private=True)
    await sign_up(world, office, user)
    assert says in await told(world, "email digest substack", user=user)


async def test_a_goal_called_email_still_takes_its_commands(world):
    await steady(world, slug="email")
    await steady(world)
    assert await told(world, "email report 6500") == Mentions("Recorded 6,500 subscribers", "for Email")
    assert await told(world, "email status") == Mentions("Email", "is on track")
