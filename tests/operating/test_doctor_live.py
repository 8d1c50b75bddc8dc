"""`pulse doctor --live`, as a real process against the stand-ins."""

import asyncio
import signal

import pytest

from sandbox.errors import NotAcknowledged, SlackError
from tests.connectors.kit import FarSide
from tests.facts import Mentions
from tests.model.scripts import Failure, call, say
from tests.model.server import Model
from tests.operating.machine import PATIENCE
from tests.team.kit import SECRET
from tests.world import ANA, BEN, CHANNEL, DEV

KINDS = ("header", "section", "context", "divider", "actions", "rich_text", "markdown", "input", "image")
CHART = "data_visualization"


@pytest.fixture
def machine(machine):
    machine.env["PULSE_ADMINS"] = ANA
    return machine


@pytest.fixture
async def model(machine):
    model = Model()
    await model.start()
    machine.env |= {"ANTHROPIC_API_KEY": model.key, "ANTHROPIC_BASE_URL": model.url}
    yield model
    await model.stop()
    assert model.refused == []


async def start(machine, *words, **env):
    return await machine.start("pulse", "doctor", "--live", "--json", *words, **env)


async def findings(doctor):
    ended = await doctor.ended()
    return ended.code, {each["about"]: (each["health"], each["says"]) for each in ended.json["findings"]}


async def without_a_click(machine, *words, **env):
    return await findings(await start(machine, "--wait", "0", *words, **env))


def ill(found):
    return [about for about, (health, _) in found.items() if health in ("broken", "unknown")]


async def click(machine):
    await machine.slack.click(ANA, await machine.told("waiting for one click"), "Click me")


def dm(slack, user=ANA):
    return [each.shown for each in slack.messages(slack.dm(user))]


async def test_on_the_first_day_it_tries_everything_and_leaves_nothing_behind(machine, slack, model):
    model.on("talk", call("read", what="soul"), say("To work together."), say("Fine."))
    doctor = await machine.start("pulse", "doctor", "--live")
    await click(machine)
    ended = await doctor.ended()
    lines = dict(line.split(": ", 1) for line in ended.out.splitlines())
    assert (ended.code, ended.err.splitlines()[0]) == (0, Mentions(ANA, "Click me"))
    assert lines["✓ Messages"] == Mentions(*KINDS[:-1], CHART, KINDS[-1])
    assert {"✓ Home", "✓ Files", "✓ Click", "• Versions"} < lines.keys()
    assert lines["✓ Agent"] == Mentions("two turns", "3 requests")

    for method in ("chat.postMessage", "chat.update"):
        sent = {
            block["type"] for each in slack.calls if each.method == method for block in each.args["blocks"]
        }
        assert sent == {*KINDS, CHART}
    _, with_result, second_turn = model.requests
    assert "Show that Pulse and its model work together" in with_result.result
    assert "Show that Pulse" not in second_turn.everything
    assert dm(slack) == []
    assert "New goal" in slack.home(ANA).buttons
    assert "Your click arrived" in slack.modal(ANA).shown
    assert "holds 0 goals" in (await machine.pulse("doctor")).out


@pytest.mark.parametrize("mode", ["socket", "http"])
async def test_beside_a_server_it_opens_no_socket_and_the_server_passes_the_click_on(machine, slack, mode):
    if mode == "http":
        machine.use_http_mode()
    await machine.serve()
    doctor = await start(machine, PULSE_PORT="0")
    await machine.told("waiting for one click")
    assert len(slack.delivery.sockets.open) == (mode == "socket")
    await slack.say(BEN, slack.dm(BEN), "help")
    await click(machine)
    code, found = await findings(doctor)
    assert (code, found["Click"][0]) == (0, "ok")
    await slack.until(lambda: len(dm(slack, BEN)) == 2, PATIENCE)
    assert "New goal" in slack.home(ANA).buttons


async def test_it_acknowledges_nobodys_message_and_gives_way_to_a_server_that_starts(machine, slack):
    doctor = await start(machine)
    await machine.told("waiting for one click")
    [own] = slack.delivery.sockets.open
    slack.delivery.ack_seconds = 1
    with pytest.raises(NotAcknowledged):
        await slack.say(BEN, slack.dm(BEN), "help")
    slack.delivery.ack_seconds = 30
    await machine.serve()
    # Far sooner than the doctor would stop waiting.
    await slack.until(lambda: slack.delivery.sockets.open and own not in slack.delivery.sockets.open)
    await slack.redeliver()
    await slack.until(lambda: len(dm(slack, BEN)) == 2, PATIENCE)
    await click(machine)
    assert (await findings(doctor))[1]["Click"][0] == "ok"


@pytest.mark.sqlite
async def test_it_leaves_the_socket_to_another_pulse_with_the_same_token(machine, slack):
    await machine.serve(PULSE_HOME=str(machine.folder / "other"))
    [theirs] = slack.delivery.sockets.open
    code, found = await findings(await start(machine, PULSE_PORT="0"))
    assert (code, found["Click"]) == (1, ("broken", Mentions("Another program", "its own app")))
    assert slack.delivery.sockets.open == [theirs]


async def test_a_socket_that_is_turned_away_is_reported_without_its_ticket(machine, slack):
    slack.refuse_sockets = True
    _, found = await findings(await start(machine))
    assert found["Click"] == ("broken", Mentions("503", "WebSockets"))
    assert "/link/" not in found["Click"][1]


async def test_in_http_mode_the_click_needs_the_server(machine):
    machine.use_http_mode()
    code, found = await findings(await start(machine))
    assert (code, ill(found), found["Click"][1]) == (1, ["Click"], Mentions("pulse serve"))


async def test_no_click_is_not_taken_for_one(machine, slack):
    code, found = await findings(await start(machine, "--wait", "1"))
    assert (code, found["Click"], dm(slack)) == (1, ("unknown", Mentions("1 second", "Interactivity")), [])


async def test_ctrl_c_takes_the_button_away(machine, slack):
    doctor = await start(machine)
    await asyncio.wait_for(doctor.process.stderr.readline(), PATIENCE)
    assert ((await doctor.stop(signal.SIGINT)).code, dm(slack)) == (130, [])


async def test_a_refused_chart_is_named_and_its_mend_works(machine, slack):
    slack.refuses_charts = True
    slack.rate_limit("chat.postMessage", after=3)
    code, found = await without_a_click(machine)
    assert (code, ill(found)) == (1, [f"Messages, {CHART} block", f"Home, {CHART} block"])
    for about in ill(found):
        assert found[about][1] == Mentions(f"unsupported type: {CHART}", "PULSE_CHARTS=false")
    assert found["Messages"] == ("ok", Mentions(*KINDS))
    assert (dm(slack), "New goal" in slack.home(ANA).buttons) == ([], True)
    assert (await without_a_click(machine, PULSE_CHARTS="false"))[0] == 0


async def test_each_refusal_has_slacks_words_and_a_mend_and_no_secret(machine, slack):
    echo = f"saw {slack.bot_token} and {slack.app_token} at https://hooks.slack.com/actions/T1/secret-path"
    slack._failures["chat.update"].append(SlackError("new_error", echo))
    slack.fail("views.publish", "not_enabled")
    slack.fail("download", "forbidden")
    _, found = await without_a_click(machine)
    assert found["Messages"] == ("broken", Mentions("chat.update", "new_error", "saw", "bug report"))
    assert found["Home"] == ("broken", Mentions("not_enabled", "Home Tab"))
    assert found["Files"] == ("broken", Mentions("HTTP 403", "files.slack.com"))
    assert not any(each in str(found) for each in (slack.bot_token, slack.app_token, "secret-path"))
    assert dm(slack) == []


async def test_behind_a_proxy_that_hides_the_scopes_pulse_starts_and_the_check_finds_one_missing(
    machine, slack
):
    slack.lists_scopes = False
    slack.scopes.remove("files:write")
    await machine.serve()
    _, found = await without_a_click(machine)
    assert (found["Scopes"][0], ill(found)) == ("note", ["Images", "Files"])
    assert found["Files"][1] == Mentions("missing_scope", "files:write", "reinstall")
    slack.calls.clear()


@pytest.mark.parametrize(
    ("words", "admins", "says"),
    [
        ((), "", "in PULSE_ADMINS"),
        (("--user", BEN), ANA, "is not an admin"),
        (("--user", "UTYPO"), ANA, "Copy member ID"),
    ],
)
async def test_it_writes_only_to_an_admin(machine, slack, words, admins, says):
    ended = await (await start(machine, *words, PULSE_ADMINS=admins)).ended()
    [finding] = [each for each in ended.json["findings"] if each["health"] == "broken"]
    assert says in finding["says"]
    assert not [each for each in slack.calls if each.method.startswith(("chat.", "views.", "files."))]


async def test_another_admin_can_be_named(machine, slack):
    assert (await without_a_click(machine, "--user", DEV))[0] == 0
    assert list(slack.homes) == [DEV]
    assert "add --live" in (await machine.pulse("doctor", "--user", DEV)).refusal


READ = call("read", what="soul"), say("To work together.")


@pytest.mark.parametrize(
    ("replies", "health", "says"),
    [
        (
            [Failure(400, "billing_error", f"No credit on {Model.key}")],
            "broken",
            ("see to its billing", "No credit on"),
        ),
        (
            [*READ, Failure(400, "invalid_request_error", "bound to a different conversation")],
            "broken",
            ("400 invalid_request_error: bound to a different conversation", "bug report"),
        ),
        ([Failure(529, "overloaded_error", "Overloaded")], "unknown", ("529 overloaded_error", "try again")),
        ([say("No.", stop_reason="refusal")], "broken", ("A turn failed", "declined")),
        ([say("Hello."), say("Fine.")], "unknown", ("without its read tool",)),
    ],
)
async def test_what_goes_wrong_with_the_model_is_given_in_its_own_words(
    machine, model, replies, health, says
):
    model.on("talk", *replies)
    code, found = await without_a_click(machine)
    assert (code, found["Agent"]) == (1, (health, Mentions(*says)))
    assert Model.key not in str(found)


async def test_it_tries_the_alerts_destinations_only_when_asked(machine, slack):
    hook, pager = FarSide(), FarSide()
    for each in (hook, pager):
        await each.start()
    env = {
        "PULSE_ALERT_CHANNEL": CHANNEL,
        "PULSE_ALERT_WEBHOOK": f"{hook.url}/a-secret-path",
        "PULSE_ALERT_SECRET": SECRET,
        "PULSE_ALERT_APPRISE": pager.url.replace("http", "json"),
    }
    await without_a_click(machine, **env)
    assert (hook.received, pager.received, slack.messages(CHANNEL)) == ([], [], [])

    hook.usual = 500
    ended = await (await start(machine, "--wait", "0", "--alerts", **env)).ended()

    for each in (hook, pager):
        await each.server.close()
    [broken] = [each["says"] for each in ended.json["findings"] if each["health"] == "broken"]
    assert (ended.code, broken) == (1, Mentions("PULSE_ALERT_WEBHOOK", "500"))
    assert "a-secret-path" not in ended.out + ended.err
    assert [each.body["type"] for each in hook.received] == ["test"]
    assert [each.body["type"] for each in pager.received] == ["failure", "success"]
    assert [each.shown for each in slack.messages(CHANNEL)] == [Mentions("A test", "Nothing is wrong")]
