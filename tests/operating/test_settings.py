import re

import pytest

from bot.config.settings import Settings, read_settings
from pulse.errors import Refusal
from tests.operating.machine import ROOT


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        (tmp_path / ".env").write_bytes(text.encode(encoding))
        return read_settings()

    return read


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("\ufeffPULSE_PORT=9000\r\n", "pulse_port", 9000),
        ('export PULSE_PORT = "9000"  # moved', "pulse_port", 9000),
        ('PULSE_PORT=" "', "pulse_port", 8720),
        ("PULSE_ADMINS=U1, U2,", "pulse_admins", ["U1", "U2"]),
        ("PULSE_MODEL_PRICE=$2, 10,.1", "pulse_model_price", [2, 10, 0.1]),
        ("PULSE_CREATE=Members", "pulse_create", "members"),
        ("PULSE_HOST=[::1]", "url", "http://[::1]:8720"),
        ("PULSE_HOST=0.0.0.0", "url", "http://127.0.0.1:8720"),
        ("PULSE_PUBLIC_URL=https://example.com:8443/pulse/", "url", "https://example.com:8443/pulse"),
        ("PULSE_PUBLIC_URL=https://pulse.example.com", "public", True),
        ("PULSE_HOST=192.168.1.5", "public", False),
        ("PULSE_PUBLIC_URL=http://nas.local:8720", "public", False),
        ("PULSE_URL=http://a\nPULSE_TOKEN=b\nPULSE_SPOOL=c\nPULSE_ROUTE=d\nOTHER=e", "pulse_port", 8720),
    ],
)
def test_settings_are_read_as_people_write_them(read, text, name, value):
    assert getattr(read(text), name) == value


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("PULSE_MODEL_PRICE=-1,nan", 'PULSE_MODEL_PRICE: "-1,nan" is not a price'),
        ("ANTHROPIC_WORKSPACE_ID=Default", "ANTHROPIC_WORKSPACE_ID: it is not a workspace’s id"),
        ("PULSE_PORT=70000", "PULSE_PORT must be at most 65535"),
        ("PULSE_ADMINS=U1,@ana", 'PULSE_ADMINS: "@ana" is not a Slack user id'),
        ("PULSE_CREATE=all", 'PULSE_CREATE must be admins or members, not "all".'),
        ("PULSE_HOME=~nobody-at-all/pulse", 'PULSE_HOME: "~nobody-at-all/pulse" is in nobody'),
        ("PULSE_HOST=localhost:80", 'PULSE_HOST: "localhost:80" is not a bare host'),
        ("PULSE_HOST=a..b", 'PULSE_HOST: "a..b" is not a bare host'),
        ("PULSE_PUBLIC_URL=example.com", 'PULSE_PUBLIC_URL: "example.com" is not a plain web address'),
        ("PULSE_PUBLIC_URL=https://example.com/?a=b", "PULSE_PUBLIC_URL: "),
        ("PULSE_PUBLIC_URL=https://[:]", "PULSE_PUBLIC_URL: "),
        ("SLACK_API_URL=slack", 'SLACK_API_URL: "slack" is not a plain web address'),
        ("# Pulse\n\nPULSE_PORT: 9000", "Line 3 of .env cannot be read; write it as NAME=value."),
        ("SLACK_BOT_TOKEN=\nxoxb-on-the-next-line", "Line 2 of .env cannot be read"),
        ('SLACK_BOT_TOKEN="xoxb-unclosed', "Line 1 of .env cannot be read"),
        ("PULSE_ADMIN=U1", "Line 1 of .env sets PULSE_ADMIN; did you mean PULSE_ADMINS?"),
    ],
)
def test_a_bad_setting_is_named_with_its_mend(read, text, says):
    with pytest.raises(Refusal, match=f"^{re.escape(says)}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_file_in_another_encoding_is_refused(read, encoding):
    with pytest.raises(Refusal, match=r"\.env"):
        read("PULSE_PORT=9000\n", encoding)


def test_the_environment_outranks_the_file(read, monkeypatch):
    monkeypatch.setenv("PULSE_PORT", "9001")
    assert read("PULSE_PORT=9000").pulse_port == 9001


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("PULSE_HEARTBEAT_URL=monitor.example/planted", "is not a web address"),
        ("PULSE_METRICS_TOKEN=planted", "16 characters or more"),
        ("PULSE_RETENTION=90m", "give 7d at least"),
    ],
)
def test_a_wrong_setting_for_operations_is_refused_without_repeating_a_secret(read, line, says):
    with pytest.raises(Refusal, match=f"{line.partition('=')[0]}.*{says}") as refused:
        read(line)
    assert "planted" not in str(refused.value)


def test_the_manual_gives_every_setting():
    manual = (ROOT / "docs/reference/settings.md").read_text().split("\n## ")[0]
    named = set(re.findall(r"^\| `([\w:.]+)` \|", manual, re.MULTILINE))
    assert named == {name.upper() for name in Settings.model_fields}
