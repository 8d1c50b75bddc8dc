"""PULSE_SMTP_URL is only read here: nothing connects."""

import pytest

from bot.config.settings import read_settings
from pulse.errors import Refusal


def read(url, sender="pulse@example.com"):
    return read_settings(_env_file=None, pulse_smtp_url=url, pulse_smtp_from=sender)


@pytest.mark.parametrize(
    ("url", "port", "security"),
    [
        ("smtp://u:p@mail.example.com", 587, "STARTTLS"),
        ("smtp://mail.example.com:25", 25, "STARTTLS"),
        ("smtp://u:p@localhost.example.com", 587, "STARTTLS"),
        ("SMTPS://u:p@mail.example.com/", 465, "TLS"),
        ("smtp://relay?starttls=off", 25, None),
        ("smtp://u:p@localhost:1025", 1025, None),
        ("smtp://[::1]", 25, None),
    ],
)
def test_beyond_loopback_it_is_encrypted_unless_told_otherwise(url, port, security):
    server = read(url).mail_server
    assert (server.port, server.security) == (port, security)


@pytest.mark.parametrize(
    ("url", "says"),
    [
        ("smtp://u:hunter2@mail.example.com?starttls=off", "in the clear"),
        ("smtp://u:hunter2@mail.example.com?verify=no", "its one option"),
        ("smtps://u:hunter2@mail.example.com?starttls=on", "its one option"),
        ("smtp://u:hunter2/x@mail.example.com", "percent-encoded"),
        ("smtp://u:12#hunter2@mail.example.com", "percent-encoded"),
        ("smtp://u:hunter2@mail.example.com:99999", "cannot be read"),
        ("smtp://u:hunter2@mail..com", "cannot be read"),
        ("https://u:hunter2@mail.example.com", "cannot be read"),
        ("mail.example.com:587", "cannot be read"),
        ("smtp://hunter2@mail.example.com", "half a login"),
    ],
)
def test_a_bad_url_is_refused_without_repeating_it(url, says):
    with pytest.raises(Refusal, match=f"^PULSE_SMTP_URL: .*{says}") as refused:
        read(url)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("login", ["me@example.com", "me%40example.com"])
def test_a_login_that_is_an_address_is_the_sender(login):
    assert read(f"smtp://{login}:p@mail.example.com", None).mail_sender == "me@example.com"


@pytest.mark.parametrize("sender", [None, "Pulse <pulse@example.com>", "a@example.com\nBcc: b@example.com"])
def test_any_other_login_needs_a_bare_address_to_send_from(sender):
    with pytest.raises(Refusal, match=r"^PULSE_SMTP_FROM: ") as refused:
        read("smtp://apikey:hunter2@mail.example.com", sender)
    assert "hunter2" not in str(refused.value)
