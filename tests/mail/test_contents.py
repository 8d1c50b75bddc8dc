"""What a mail says, and to whom."""

import re

import pytest

from blocks.kit import context, section
from blocks.mail.from_blocks import EMOJI, Reader
from blocks.text import literal
from tests.decisions.kit import SPEND
from tests.facts import Mentions
from tests.goals.kit import DAY, ON_PACE, TOO_SLOW, steady
from tests.mail.kit import mailed_digest, mailed_question, next_morning, sign_up, visit
from tests.operating.machine import ROOT
from tests.world import ANA, BEN, CLEO


async def test_the_daily_mail_says_what_slack_says_in_text_and_html(world, office):
    goal = await steady(world, TOO_SLOW)
    await goal.ask(recommend="Publish", why="It is ready.")
    await sign_up(world, office)
    [mail] = await next_morning(world, office)
    [daily] = world.news()
    assert mail.subject == Mentions("is off track", "1 decision waiting", "6,490 subscribers")
    assert mail.subject == daily.text
    assert mail.text == Mentions("🔴 Substack", "is off track", "6,490 subscribers")
    for words in ("Publish the draft?", "The workflow recommends: ", "It is ready."):
        assert words in daily.shown and words in mail.text and words in mail.html
    assert list(mail.links) == ["Accept", "Change", "Stop these emails"]
    assert all(f'href="{link}"' in mail.html for link in mail.links.values())
    assert (mail.sender, mail.headers["From"]) == ("pulse@example.com", "Pulse <pulse@example.com>")
    assert mail.raw.isascii()


async def test_a_healthy_goal_mails_only_the_weekly_line(world, office):
    await steady(world)
    await sign_up(world, office)
    await world.wait(days=8, step=DAY)
    [weekly] = office.news()
    assert weekly.subject.startswith("A quiet week")


async def test_what_takes_slack_several_messages_is_one_mail(world, office):
    for number in range(23):
        await steady(world, TOO_SLOW, f"goal-{number}", name=f"Letter {number}.")
    await sign_up(world, office)
    [daily] = await next_morning(world, office)
    assert len(world.news()) == 3
    assert daily.subject == Mentions("23 off track")
    for mail in (daily, await mailed_digest(world, office)):
        assert sorted(map(int, re.findall(r"Letter (\d+)\.", mail.text))) == list(range(23))


async def test_times_are_in_the_readers_zone_and_never_relative(world, office):
    world.slack.users[ANA].tz = "America/Los_Angeles"
    _, _, mail = await mailed_question(world, office)
    assert mail.text == Mentions("4 January", "02:00")
    assert "in America/Los_Angeles" in mail.text


async def test_a_private_goal_is_in_its_owners_daily_mail_and_in_no_digest(world, office):
    await steady(world, ON_PACE)
    await steady(world, TOO_SLOW, "merger", private=True)
    await sign_up(world, office)
    [daily] = await next_morning(world, office)
    assert daily.text == Mentions("Merger", "is off track")
    digest = await mailed_digest(world, office)
    assert "Substack" in digest.text
    assert "merger" not in (digest.subject + digest.text + digest.html).lower()


async def test_a_member_who_does_not_steer_reads_the_digest_and_gets_no_link(world, office):
    _, _, mail = await mailed_question(world, office, user=CLEO)
    assert mail.text == Mentions("can answer", "ask Ana")
    assert list(mail.links) == ["Stop these emails"]


@pytest.mark.parametrize("user", [ANA, BEN])
async def test_what_is_the_owners_alone_has_no_link(world, office, user):
    _, _, mail = await mailed_question(world, office, "Buy ads?", SPEND, user=user)
    assert mail.text == Mentions("Only the owner", "only in Slack")
    assert list(mail.links) == ["Stop these emails"]


@pytest.mark.parametrize("url", [None, "http://pulse.example.com"])
async def test_with_no_safe_public_address_it_says_to_answer_in_slack(world, office, url):
    await world.restart(pulse_public_url=url)
    _, _, mail = await mailed_question(world, office)
    assert "this in Slack" in mail.text
    assert b"http" not in mail.raw


async def test_users_text_stays_text_in_headers_html_and_the_page(world, office):
    name = "<b>A</b> =?utf-8?q?x=0D=0ABcc:_e@example.com?= *é*"
    question = '<script>alert(1)</script> &amp; {{ 7 * 7 }} <@UBEN>\n.\nBcc: "x"'
    goal = await steady(world, TOO_SLOW, name=name)
    await goal.ask(question, ['"><img src=x>', "Hold"])
    await sign_up(world, office)
    [mail] = await next_morning(world, office)
    assert mail.subject.replace("\u200b", "").startswith(name)
    assert (mail.recipients, mail.headers["Bcc"]) == (["ana@example.com"], None)
    assert name in mail.text and question in mail.text
    assert not re.search("<(script|img|b>)", mail.html)

    _, words = await visit(world, mail.links['"><img src=x>'])
    assert all(each in words for each in (name, question.replace("\n", ""), '"><img src=x>'))


def read(*blocks):
    return Reader("UTC", {ANA: "Ana"}.get).parts(blocks)


@pytest.mark.parametrize(
    "typed",
    [
        "*a* _b_ ~c~ `d`",
        "a*b*c 2 * 3",
        "C* search",
        "<@UANA> <!date^1^{ago}|x>",
        "&lt; &amp &copy;",
        "snake_case_",
    ],
)
def test_what_a_person_typed_is_not_read_as_markup(typed):
    [part] = read(section(f"*{literal(typed)}* says {literal(typed)}"))
    assert part.text == f"{typed} says {typed}"
    assert [span.text for span in part.spans if span.styles] == [typed]


def test_a_chart_is_left_out_and_the_words_beside_it_stay():
    chart = {"type": "data_visualization", "title": "Subscribers", "chart": {"type": "line", "series": []}}
    assert [part.text for part in read(chart, context("by <@UANA> :lock:"))] == ["by Ana 🔒"]


def test_every_emoji_of_a_bulletin_has_its_picture():
    drawers = [
        ROOT / "blocks" / f"{name}.py" for name in ("alarms", "daily_message", "digest", "cards", "status")
    ]
    used = {name for file in drawers for name in re.findall(r"[\" ]:([a-z_]+):", file.read_text())}
    assert "warning" in used and used <= EMOJI.keys()
