"""A quarter of four teams with twelve goals, and a holiday in February."""

from collections import Counter
from datetime import date, timedelta
from random import Random

from tests.connectors.conftest import far  # noqa: F401
from tests.facts import Mentions
from tests.team.kit import SECRET, SPEND, essay, file, png
from tests.world import ANA, BEN, CLEO, DEV

EVE, FINN, GUS, HANA = "UEVE", "UFINN", "UGUS", "UHANA"
# By team: its owner and its collaborator.
TEAMS = {"growth": (ANA, BEN), "platform": (CLEO, DEV), "sales": (EVE, FINN), "support": (GUS, HANA)}
NIGHTLY = {"metrics": {}, "schedules": [{"cron": "0 3 * * *", "external": True}], "escalate_after": "30m"}
FED = {"no_run_after": "off"}
BY_MARCH = {"by": "2027-03-31"}
GOALS = {
    "newsletter": ("growth", FED | {"metrics": {"subscribers": {"target": 7200, **BY_MARCH}}}),
    "signups": ("growth", FED | {"metrics": {"signups": {"kind": "count", "target": 1200, "per": "month"}}}),
    "growth": ("growth", FED | {"metrics": {}, "members": ["newsletter", "signups"]}),
    "backup": ("platform", NIGHTLY),
    "warehouse": ("platform", NIGHTLY),
    "latency": (
        "platform",
        FED | {"metrics": {"p95": {"unit": "ms", "target": 300, "keep": True, "direction": "down"}}},
    ),
    "revenue": (
        "sales",
        FED | {"metrics": {"mrr": {"unit": "$", "target": 60000, "fresh_for": "8d", **BY_MARCH}}},
    ),
    "demos": ("sales", FED | {"metrics": {"demos": {"kind": "count", "target": 150, "per": "month"}}}),
    "merger": ("sales", FED | {"private": True, "metrics": {"papers": {"fresh_for": "32d"}}}),
    "csat": (
        "support",
        FED
        | {
            "metrics": {
                "csat": {"unit": "%", "target": 90, "keep": True, "direction": "up", "fresh_for": "8d"}
            }
        },
    ),
    "backlog": ("support", FED | {"metrics": {"tickets": {"target": 40, "direction": "down", **BY_MARCH}}}),
    "articles": ("support", NIGHTLY),
}
BY_HAND = {
    "Revenue": lambda day: 48000 + 115 * day,
    "Csat": lambda day: 92 + day % 3,
    "Merger": lambda day: day,
}
FAILURES = {date(2027, 1, 19): "backup", date(2027, 2, 17): "warehouse", date(2027, 2, 18): "warehouse"}


class Company:
    def __init__(self, world):
        self.world, self.goals, self.dice = world, {}, Random(4)
        self.people = [each for team in TEAMS.values() for each in team]
        self.log = []

    async def set_up(self):
        for user in (EVE, FINN, GUS, HANA):
            self.world.slack.add_user(user, user[1:].title())
        for slug, (team, settings) in GOALS.items():
            owner, collaborator = TEAMS[team]
            self.goals[slug] = await self.world.goal(
                slug, owner=owner, collaborators=[collaborator], **settings
            )
        for team, (owner, _) in TEAMS.items():
            channel = self.world.slack.add_channel(f"C{team.upper()}", team).id
            slugs = " ".join(slug for slug, its in GOALS.items() if its[0] == team and slug != "merger")
            await self.world.command(f"alerts here {slugs}", user=owner, channel=channel)
            await self.world.command(f"digest here weekly mon 09:30 {slugs}", channel=channel)

    async def night(self, number):
        goals, today, noise = self.goals, self.world.now.date(), lambda size: round(self.dice.gauss(0, size))
        for slug in ("backup", "warehouse", "articles"):
            failed = FAILURES.get(today) == slug
            await goals[slug].run(
                "failed" if failed else "succeeded", error="No space left on device" if failed else None
            )
        yesterday = str(today - timedelta(days=1))
        await goals["newsletter"].report(6400 + 11 * number + noise(3))
        await goals["signups"].report(44 + noise(4), "signups", at=yesterday)
        await goals["latency"].report(240 + noise(6), "p95")
        await goals["demos"].report(4 + noise(1), "demos", at=yesterday)
        await goals["backlog"].report(130 - number * 1.2 + noise(1), "tickets")

    async def working_day(self, number):
        """Everyone reads their messages, and does what they are asked."""
        world = self.world
        for user in self.people:
            for message in world.dms(user):
                if "I’m on it" in message.buttons:
                    await world.slack.click(user, message, "I’m on it")
                elif "Type a reading" in message.buttons and (
                    "new number" in message.text or "coming up" in message.text
                ):
                    value = next(its(number) for name, its in BY_HAND.items() if name in message.text)
                    await world.slack.click(user, message, "Type a reading")
                    await world.settle()
                    await world.submit(
                        {"value": str(value), "comment": "Two renewals slipped" * (number % 28 < 7)},
                        user=user,
                    )
                await world.settle()

    def read(self):
        """Notes each message as it first stood."""
        slack, known = self.world.slack, {each[-1] for each in self.log}
        for channel in slack.channels.values():
            for message in slack.messages(channel.id):
                if message.user == slack.bot_user_id and message not in known:
                    self.log.append((channel.dm_with or channel.name, self.world.now, message.shown, message))


async def test_a_quarter_tells_each_person_what_is_theirs_and_little_else(far, stopped_world, tmp_path):  # noqa: F811
    world, company = stopped_world, Company(stopped_world)
    await world.start(pulse_quorum="spend=2", pulse_alert_webhook=far.url, pulse_alert_secret=SECRET)
    await company.set_up()
    letter = company.goals["newsletter"]
    for number in range(1, 89):
        for hours, live in ((17, company.night), (7, company.working_day)):
            await world.wait(hours=hours, step=timedelta(hours=6))
            company.read()
            if live == company.night or world.now.weekday() < 5:
                await live(number)
            company.read()
        match world.now.strftime("%d %b"):
            case "21 Jan":
                asked = await letter.ask(
                    "Send this week’s issue?",
                    ["Send", "Hold"],
                    draft=essay(900),
                    attachments=[file("cover.png", png())],
                    quorum=2,
                )
                company.read()
                for user in (ANA, BEN):
                    await world.click(world.dms(user)[-1], "Send", user=user)
                await letter.post(f"/v1/decisions/{asked['id']}/applied", {})
            case "12 Feb":
                await world.say(f"away 26 February <@{HANA}>", user=CLEO)
            case "22 Feb":
                asked = await company.goals["warehouse"].ask(
                    "Buy a larger disk for $40 a month?", SPEND, blocks="the nightly load"
                )
                company.read()
                for user in (DEV, CLEO):
                    await world.click(world.dms(user)[-1], world.dms(user)[-1].buttons[0], user=user)
                await company.goals["warehouse"].post(f"/v1/decisions/{asked['id']}/applied", {})
    results = await world.command("results Q1")
    said = (
        f"=== {to} · {at:%a %d %b %H:%M}\n{shown}"
        for to, at, shown, _ in sorted(company.log, key=lambda each: each[:2])
    )
    # For a person to read, in pytest's temporary folder.
    (tmp_path / "messages.txt").write_text("\n".join([*said, results.shown]))

    def got(reader, first=date.min, last=date.max):
        return [shown for to, at, shown, _ in company.log if to == reader and first <= at.date() <= last]

    on_holiday = date(2027, 2, 14), date(2027, 2, 26)
    assert got(CLEO, *on_holiday) == [Mentions("larger disk")]
    assert Mentions("Warehouse had a failed run") in got(HANA, *on_holiday)
    assert sum("Welcome back" in each for each in got(CLEO)) == 1
    assert all(sum(each.startswith("Weekly review") for each in got(team)) == 12 for team in TEAMS)
    assert not any("Merger" in each for team in TEAMS for each in got(team)) and "merger" not in str(
        [each.body for each in far.received]
    )
    assert not any("no longer being measured" in shown for _, _, shown, _ in company.log)
    assert Counter(each.body["type"] for each in far.received) == {"alarm.opened": 2, "alarm.ended": 2}
    # Not even the owner of three typed goals, two of them off track, gets more than three messages a week.
    assert max(len(got(each)) for each in company.people) <= 3 * 13
