"""Mail servers that are slow, down, choosy or not what they claim to be."""

import ssl
from datetime import timedelta

import pytest
import trustme

from tests.facts import Mentions
from tests.goals.kit import DAY, TOO_SLOW, steady
from tests.mail.kit import mailed_digest, next_morning, sign_up, told
from tests.mail.post_office import LOGIN, LOGIN_IN_A_URL
from tests.world import ANA, BEN, CLEO, DEV

BOTH_KINDS_OF_TLS = pytest.mark.parametrize(
    ("scheme", "option", "kind"), [("smtps", "", "tls"), ("smtp", "?starttls=on", "starttls")]
)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Servers' TLS contexts, which cannot be made on a frozen clock. Pulse trusts the one authority."""
    authority, file = trustme.CA(), tmp_path_factory.mktemp("tls") / "authority.pem"
    authority.cert_pem.write_to_path(file)

    def context(host, issuer):
        made = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        issuer.issue_cert(host).configure_cert(made)
        return made

    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("SSL_CERT_FILE", str(file))
        yield {
            "sound": context("127.0.0.1", authority),
            "host": context("other.test", authority),
            "issuer": context("127.0.0.1", trustme.CA()),
        }


async def log_in(world, office, scheme="smtp", login=LOGIN_IN_A_URL, option=""):
    await world.restart(pulse_smtp_url=f"{scheme}://{login}127.0.0.1:{office.port}{option}")


async def test_a_mail_that_is_put_off_comes_again_under_the_same_id_after_a_restart(world, office):
    await steady(world)
    await sign_up(world, office)
    office.replies = ["451 Try later"] * 2
    await world.command("email digest now")
    await world.restart()
    await world.wait(minutes=1, step=timedelta(seconds=10))
    [mail] = office.news()
    assert [each.headers["Message-ID"] for each in office.turned_down] == [mail.headers["Message-ID"]] * 2
    assert (await mailed_digest(world, office)).headers["Message-ID"] != mail.headers["Message-ID"]
    assert world.news(DEV) == []


async def test_a_mail_that_is_put_off_again_and_again_is_overdue(world, office):
    await steady(world)
    await sign_up(world, office)
    office.replies = ["451 Try later"] * 9
    await world.command("email digest now")
    await world.wait(minutes=15, step=timedelta(minutes=5))
    async with world.http.get("/healthz") as reply:
        assert (reply.status, (await reply.json())["queues"]) == (503, "overdue: mail")


async def test_a_mail_server_that_hangs_holds_up_nothing_in_slack(world, office):
    goal = await steady(world)
    await sign_up(world, office)
    world.patient = False
    office.may_reply.clear()
    office.arrived.clear()
    for _ in range(20):
        await world.command("email digest now")
    await office.arrived.wait()
    await goal.ask(blocks="Monday's issue")
    assert "Publish the draft?" in world.news()[0].shown
    assert office.news() == []

    world.patient = True
    office.may_reply.set()
    await world.settle()
    assert len(office.news()) == 20


async def test_a_mail_that_waited_shows_only_what_its_reader_may_see_now(world, office):
    await steady(world, TOO_SLOW, private=True)
    await sign_up(world, office)
    office.close()
    await next_morning(world, office)
    await world.command(f"transfer substack <@{CLEO}>", user=DEV)
    await office.open()
    await world.wait(hours=1)
    assert office.news() == []


@pytest.mark.parametrize(("meanwhile", "mails"), [("nothing", 1), ("leaves", 0), ("turns it off", 0)])
async def test_a_mail_that_waited_goes_only_to_a_member_who_still_wants_it(world, office, meanwhile, mails):
    await steady(world)
    await sign_up(world, office, BEN)
    office.close()
    await world.command("email digest now", user=BEN)
    world.slack.users[BEN].deleted = meanwhile == "leaves"
    if meanwhile == "turns it off":
        await world.command("email off", user=BEN)
    await office.open()
    await world.wait(hours=1)
    assert len(office.news()) == mails


async def test_a_refused_address_is_told_once_to_its_owner_and_to_an_admin(world, office):
    await steady(world)
    await sign_up(world, office, BEN)
    await world.command("email digest 08:00", user=BEN)
    office.unknown.add("ben@example.com")
    await world.wait(days=4, step=DAY)
    [report], [word] = world.news(DEV), world.news(BEN)
    assert "not email @Ben" in report.shown
    assert report.shown == Mentions("ben@example.com", "550 No such user <!channel>")
    assert "not email you" in word.shown


async def test_a_server_that_stays_down_is_told_to_an_admin_before_the_next_day(world, office):
    await steady(world, TOO_SLOW)
    await sign_up(world, office)
    office.close()
    await next_morning(world, office)
    assert "is off track" in world.news(ANA)[0].shown
    await world.wait(hours=19)
    assert world.news(DEV) == []
    await world.wait(hours=1)
    assert "is not answering" in world.news(DEV)[0].shown


@BOTH_KINDS_OF_TLS
async def test_it_logs_in_and_sends_over_tls(world, office, certificates, scheme, option, kind):
    await office.open(**{kind: certificates["sound"]})
    await log_in(world, office, scheme, option=option)
    await world.command("email ana@example.com")
    [mail] = office.news()
    assert (mail.encrypted, mail.logged_in, office.logins) == (True, True, [LOGIN])


async def test_a_server_that_offers_no_starttls_never_sees_the_password(world, office):
    await log_in(world, office, option="?starttls=on")
    await world.command("email ana@example.com")
    assert (office.news(), office.logins) == ([], [])
    assert world.news(DEV)[0].shown == Mentions("does not offer", "encryption")
    assert "was not sent" in world.news(ANA)[0].shown


@pytest.mark.parametrize("wrong", ["host", "issuer"])
@BOTH_KINDS_OF_TLS
async def test_a_wrong_certificate_never_sees_the_password(
    world, office, certificates, caplog, scheme, option, kind, wrong
):
    # The mail server's own complaint about the broken handshake.
    caplog.set_level("CRITICAL", "mail.log")
    await office.open(**{kind: certificates[wrong]})
    await log_in(world, office, scheme, option=option)
    await world.command("email ana@example.com")
    assert (office.news(), office.logins) == ([], [])
    assert "not trusted" in world.news(DEV)[0].shown


async def test_a_wrong_password_is_told_to_an_admin_and_shown_to_nobody(world, office, caplog):
    await log_in(world, office, login="pulse:hunter2@")
    await world.command("email ana@example.com")
    [report] = world.news(DEV)
    doctor = await told(world, "doctor")
    assert "refuses the login" in report.shown
    assert doctor == Mentions("✗ Email", "refuses the login")
    assert "hunter2" not in report.shown + doctor + caplog.text


async def test_the_doctor_checks_the_server_and_sends_nothing(world, office):
    await sign_up(world, office)
    await world.command("email digest")
    doctor = await told(world, "doctor")
    assert doctor == Mentions(f"✓ Email: 127.0.0.1:{office.port}", "pulse@example.com")
    assert doctor == Mentions("✓ Email links", "https://pulse.example.com/email/")
    assert ("✗" in doctor, office.news()) == (False, [])


async def test_the_doctor_names_a_silent_server_waiting_mail_and_a_missing_address(world, office):
    await world.restart(pulse_public_url=None)
    office.close()
    await world.command("email ana@example.com")
    doctor = await told(world, "doctor")
    assert doctor == Mentions("? Email", f"127.0.0.1:{office.port}", "not answering")
    assert doctor == Mentions("not taken", "1 mail")
    assert "answer in Slack" in doctor
