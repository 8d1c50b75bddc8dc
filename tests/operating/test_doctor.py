from datetime import timedelta

from tests.facts import Mentions
from tests.servers import PASSWORD
from tests.world import ANA, CHANNEL


async def findings(operator, **env):
    ended = await operator.pulse("doctor", "--json", **env)
    return ended.code, {each["about"]: (each["health"], each["says"]) for each in ended.json["findings"]}


async def test_a_sound_set_up_passes(world, operator):
    await world.goal()
    await world.command("digest here")
    ended = await operator.pulse("doctor", PULSE_PUBLIC_URL="https://pulse.example.com/")
    assert ended.code == 0
    assert ended.out.splitlines() == [
        "✓ Bot token: Slack accepts it, as @pulse in Sandbox.",
        "✓ Scopes: The app has all that it uses.",
        "✓ Events: Slack must post them to https://pulse.example.com/slack/events.",
        "✓ Digest: Pulse can post in #goals.",
        f"✓ Server: It runs at {world.url}.",
        "✓ Address: Workflows are told to report to https://pulse.example.com.",
        f"✓ Database: {'PostgreSQL' if world.database_url else world.settings.pulse_home} holds 1 goal.",
        "✓ Steps: The kernel keeps them from Pulse’s store and settings.",
        "• Model: ANTHROPIC_API_KEY is not set, so Pulse goes by rules alone.",
    ]


async def test_with_no_public_address_it_says_who_cannot_reach_pulse(operator):
    code, found = await findings(operator)
    assert (code, found["Events"][0], found["Address"][0]) == (0, "note", "note")
    assert "set PULSE_PUBLIC_URL" in found["Address"][1]


async def test_a_wrong_token_is_not_blamed_on_the_digest_channel(world, operator):
    await world.command("digest here")
    code, found = await findings(operator, SLACK_BOT_TOKEN="xoxb-revoked")
    assert code == 1
    assert [about for about, (health, _) in found.items() if health == "broken"] == ["Bot token"]


async def test_a_digest_channel_that_pulse_was_removed_from_is_named(world, operator):
    await world.command("digest here")
    world.slack.channels[CHANNEL].bot_is_member = False
    code, found = await findings(operator)
    assert (code, found["Digest"][0]) == (1, "broken")
    assert "/invite @Pulse" in found["Digest"][1]


async def test_an_owner_who_left_is_named(world, operator):
    await world.goal()
    world.slack.users[ANA].deleted = True
    await world.wait(days=2, step=timedelta(days=1))
    assert "/pulse transfer substack" in (await findings(operator))[1]["Owner"][1]


async def test_slack_being_down_is_unknown_and_a_stopped_server_is_a_note(machine, slack):
    slack.down = True
    code, found = await findings(machine)
    assert (code, found["Bot token"][0], found["Server"][0]) == (1, "unknown", "note")


async def test_named_admins_count_before_the_first_start(machine):
    assert "in PULSE_ADMINS" in (await findings(machine))[1]["Admins"][1]
    assert "Admins" not in (await findings(machine, PULSE_ADMINS=ANA))[1]


async def test_redis_is_tried_with_its_password(machine, redis):
    assert (await findings(machine, PULSE_REDIS_URL=redis.url))[1]["Redis"] == ("ok", "It answers.")
    code, found = await findings(machine, PULSE_REDIS_URL=redis.url.replace(PASSWORD, "wrong"))
    assert (code, found["Redis"][0]) == (1, "broken")
    assert found["Redis"][1] == Mentions("refuses", "password")


async def test_another_program_on_the_port_is_noticed(machine, slack):
    _, found = await findings(machine, PULSE_PORT=slack.origin.rpartition(":")[2])
    assert found["Server"] == ("broken", Mentions("Another program", slack.origin, "PULSE_PORT"))


async def test_it_prints_on_a_terminal_that_has_only_ascii(machine):
    ended = await machine.pulse("doctor", PYTHONIOENCODING="ascii")
    assert (ended.code, ended.out.isascii()) == (0, True)
