"""A turn is bounded in size, steps and time, and what it costs is metered and capped."""

import re
from datetime import timedelta

import pytest

from bot.wakeups.meter import Tokens
from tests.agent.kit import newsletter, watched
from tests.agent.loop.kit import conclude, finish, mid_turn, shown
from tests.facts import Mentions
from tests.model.scripts import OVERLOADED_MID_STREAM, Failure, Wire, call, say
from tests.world import ANA, BEN, CLEO, DEV, SOUL


def costing(dollars):
    """At the default model's price. What is sent adds about a cent."""
    return say("Done.", output_tokens=round(dollars * 100_000))


async def usage(world):
    return (await world.command("usage")).shown


async def test_no_read_of_a_huge_store_is_huge_and_a_long_one_says_how_to_go_on(model, world):
    letter = await newsletter(world, soul=SOUL + "Readers matter. " * 600)
    for number in range(30):
        await letter.run(log=f"line {number} of a long log\n" * 4_000)
    reads = [call("read", what=what) for what in ("overview", "soul", "runs", "history", "plan", "log")]
    model.on("talk", sum(reads, call("read", what="run", name="30")), say("Read."))
    await world.say("Read it all.")
    results = [each["content"] for each in model.asked("talk")[1].results]
    assert max(map(len, results)) < 10_000
    assert "read soul" in results[1]
    assert "with page 2" in results[2]


async def test_a_model_that_loops_on_one_call_is_stopped_metered_and_seen(model, world):
    await watched(world)
    looping = call("read", what="plan")
    looping.output_tokens = 10_000
    model.otherwise = looping
    assert shown(await world.say("Hello?")) == [Mentions("could not finish", "repeating itself")]
    assert len(model.requests) == 3
    assert "Substack: $0.3" in await usage(world)


async def test_a_turn_of_endless_steps_is_stopped_and_owns_up_to_what_it_did(model, world):
    await watched(world)
    model.otherwise = lambda request: call("remember", section="lessons", text=f"Lesson {request.step}.")
    [reply] = await world.say("Learn something.")
    assert reply.shown == (Mentions("could not finish", "12 steps", "stands"))
    assert len(model.requests) == 12


async def test_a_turn_that_takes_too_long_is_stopped(model, world):
    await newsletter(world)
    held, _ = await mid_turn(model, world, then=call("read", what="plan"))
    await world.wait(minutes=10)
    await finish(world, held)
    assert shown(world.news()) == [Mentions("could not finish", "too long")]


async def test_a_check_without_its_receipt_is_reminded_once(model, world):
    letter = await newsletter(world)
    model.on("check", say("All is well."), conclude())
    await world.wait(days=1)
    assert ((await letter.status())["verdict"]["status"], world.news()) == ("on_track", [])


async def test_a_check_that_never_gives_its_receipt_leads_the_daily_message(model, world):
    await watched(world)
    model.otherwise = say("All is well.")
    await world.wait(hours=22, minutes=45)
    await world.wait(minutes=15)
    [daily] = world.news()
    assert daily.shown == Mentions("did not finish", "no verdict")
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("name", "tokens", "dollars"),
    [
        ("claude-sonnet-5-6", Tokens(10**6, 0, 0, 0), 2),
        ("claude-sonnet-5-6", Tokens(0, 10**6, 0, 0), 2.5),
        ("claude-sonnet-5-6", Tokens(0, 0, 10**6, 0), 0.1),
        ("claude-opus-5-6", Tokens(0, 0, 0, 10**6), 20),
        ("claude-haiku-5-5", Tokens(10**5, 0, 0, 10**6), 0.51),
        ("claude-haiku-5-5", Tokens(10**6, 0, 0, 0), 0.5),
        ("claude-haiku-4-5-20251001", Tokens(10**6, 0, 0, 10**6), 6),
        ("claude-fable-5-1", Tokens(0, 0, 10**6, 0), 0.25),
        ("claude-next", Tokens(10**6, 0, 0, 10**6), 60),
    ],
)
def test_prices(name, tokens, dollars):
    assert tokens.cost(name) == pytest.approx(dollars)


async def test_a_model_with_no_known_price_counts_at_the_dearest(model, world):
    await world.restart(pulse_model="claude-next")
    await watched(world)
    model.on("talk", costing(0.1))
    await world.say("Hello?")
    assert model.requests[0].body["model"] == "claude-next"
    assert "Substack: $0.5" in await usage(world)
    assert "the dearest" in (await world.command("doctor")).shown


async def test_the_operators_own_price_outranks_the_list(model, world):
    await world.restart(pulse_model_price="$0, 30")
    await watched(world)
    model.on("talk", costing(0.1))
    await world.say("Hello?")
    assert "Substack: $0.30" in await usage(world)


async def test_a_reply_that_broke_off_is_metered(model, world):
    await watched(world)
    model.on("talk", Wire(costing(0.2), events=8, then="cut"))
    await world.say("Hello?")
    assert "Substack: $0.2" in await usage(world)


async def test_a_reply_that_met_an_overload_in_mid_stream_is_metered(model, world):
    await watched(world)
    model.on("talk", OVERLOADED_MID_STREAM)
    await world.say("Hello?")
    assert "Substack: $0.01" in await usage(world)


async def test_admins_hear_at_80_percent_and_the_owner_at_a_goals_daily_cap_each_once(model, world):
    await watched(world, owner=CLEO)
    await world.goal("waitlist")
    model.on("talk", costing(0.7), costing(0.15), costing(0.05), costing(0.1))
    for text in ("One.", "Two.", "Three.", "Four."):
        await world.say(text, user=CLEO)
    [warning] = shown(world.dms(DEV))
    assert warning.startswith("The model has cost $0.8")
    assert warning == Mentions("today on Substack", "$1 that", "PULSE_GOAL_DAILY_USD")
    assert [each.shown for each in world.dms(CLEO)[1:] if each.user != CLEO] == [
        *["Done."] * 4,
        Mentions("today’s $1", "Substack", "rules alone", "midnight UTC"),
    ]

    [by_rule] = await world.say("Five.", user=CLEO)
    assert ("on track" in by_rule.shown, "until midnight UTC" in by_rule.shown) == (True, True)
    assert len(model.asked("talk")) == 4
    await world.say("waitlist-pulse are you capped too?")
    await world.wait(hours=14)
    await world.say("Six.", user=CLEO)
    assert len(model.asked("talk")) == 6


async def test_the_monthly_cap_stops_every_goal_until_the_month_ends_and_each_owner_hears(model, world):
    world.usual_settings["pulse_monthly_usd"] = 2.5
    await world.restart()
    await watched(world, owner=CLEO)
    waitlist = await world.goal("waitlist", owner=BEN, collaborators=[])
    model.on("talk", costing(3))
    await world.say("Hello?", user=CLEO)
    for owner in (CLEO, BEN):
        assert sum("this month’s $2.50" in each for each in shown(world.dms(owner))) == 1
    assert ["PULSE_MONTHLY_USD" in each for each in shown(world.dms(DEV))] == [True]
    assert (await world.command("doctor")).shown == Mentions("PULSE_MONTHLY_USD", "used up")

    await waitlist.ask(blocks="the launch")
    assert "Publish" in world.news(BEN)[0].buttons
    await world.restart(after=timedelta(days=27))
    assert len(model.requests) == 1
    await world.wait(days=1)
    assert len(model.turns("check")) == 2


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        ("pulse_goal_daily_usd", "I have used today’s $0.25"),
        ("pulse_monthly_usd", "I have used this month’s $0.25"),
    ],
)
async def test_a_cap_that_is_lowered_below_what_is_spent_is_told_once(model, world, setting, told):
    await watched(world, owner=CLEO)
    model.on("talk", costing(0.3))
    await world.say("Hello?", user=CLEO)
    await world.restart(**{setting: 0.5})
    assert (world.news(CLEO), world.news(DEV)) == ([], [])
    await world.restart(**{setting: 0.25})
    await world.restart(**{setting: 0.25})
    assert [each.startswith(told) for each in shown(world.news(CLEO))] == [True]
    assert [setting.upper() in each for each in shown(world.news(DEV))] == [True]


async def test_a_cap_stops_the_turn_that_reaches_it(model, world):
    await watched(world)
    dear = call("read", what="plan")
    dear.output_tokens = 100_000
    model.on("talk", dear)
    replies = shown(await world.say("Hello?"))
    assert replies[0] == Mentions("could not finish", "today’s $1")
    assert len(model.requests) == 1


async def test_usage_is_for_admins_and_gives_the_month_the_day_and_an_outage(model, world):
    await watched(world, private=True)
    model.on("talk", costing(0.3), costing(0.1))
    await world.say("Hello?")
    await world.wait(hours=15)
    await world.say("Hello again?")
    model.down = Failure(529)
    await world.say("And now?")
    page = await world.command("usage", user=DEV)
    assert page.only_for == DEV
    assert re.search(r"\$0.4\d this month, of \$100", page.shown)
    assert re.search(r"Substack: \$0.4\d, of which \$0.1\d today", page.shown)
    assert "It went down" in page.shown
    assert (await world.command("usage", user=BEN)).shown.startswith("Only admins")


@pytest.mark.parametrize(
    ("failure", "line"),
    [
        (None, "✓ Model: The key works, for claude-sonnet-5-6."),
        (Failure(401), "✗ Model: Anthropic refuses ANTHROPIC_API_KEY; replace it."),
        (Failure(404), "✗ Model: Anthropic knows no such model; check PULSE_MODEL and ANTHROPIC_BASE_URL."),
        (Failure(529), "? Model: The model is overloaded, or its quota is used up."),
    ],
)
async def test_the_doctor_looks_at_the_model_for_nothing(model, world, failure, line):
    model.down = failure
    assert line in (await world.command("doctor", user=ANA)).shown
    assert model.requests == []


async def test_the_doctor_knows_of_an_empty_account_that_a_free_look_cannot_show(model, world):
    await newsletter(world)
    model.on("talk", Failure(402, "billing_error"))
    await world.say("Hello?")
    assert (await world.command("doctor")).shown == Mentions("✗ Model", "last request failed")
    await world.wait(minutes=1)
    assert "✓ Model" in (await world.command("doctor")).shown
