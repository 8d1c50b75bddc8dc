import ast
import re
import ssl
import sys
from pathlib import Path

import pytest
import trustme

from pulse import secret_shapes
from pulse.cli import OPERATOR_COMMANDS, WORKFLOW_COMMANDS
from tests.cli.workflow_side import TOKEN, api_fixture, down_fixture, shell_fixture  # noqa: F401

CLIENT = Path(__file__).parents[2] / "client"
LIST_IMPORTS = """
import sys
sys.path.append(sys.argv.pop(1))
before = set(sys.modules)
from pulse.cli import main
main(sys.argv[1:])
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""


def test_help_lists_every_command(shell):
    listed = shell.run(sys.executable, "-m", "pulse", "--help").stdout
    assert all(f"\n  {name} " in listed for name in OPERATOR_COMMANDS | WORKFLOW_COMMANDS)


def test_version(shell):
    assert shell.pulse("--version").stdout.startswith("pulse 0.")


@pytest.mark.parametrize(
    ("words", "said"),
    [(["reprot"], "did you mean `pulse report`?"), (["xyzzy"], "--help"), (["decide", "Go?"], "--option")],
)
def test_bad_usage_gets_one_sentence(shell, words, said):
    done = shell.pulse(*words)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert said in done.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["run", "true"],
        ["report", "a=1"],
        ["decide", "Go?", "--option", "A"],
        ["context", "--json"],
        ["ask", "Go?", "--json"],
    ],
)
def test_workflow_commands_import_only_the_standard_library_and_not_its_heavy_parts(shell, api, words):
    api.context = {"thread": "t1", "next": "asker", "ends_in": "decision", "may_act": True}
    # With -S, nothing that is installed can be imported, or has imported anything first.
    done = shell.run(sys.executable, "-S", "-c", LIST_IMPORTS, CLIENT, *words)
    assert api.requests
    imported = set(done.stdout.splitlines()[-1].split())
    assert imported - sys.stdlib_module_names == {"pulse"}
    assert not imported & {"hashlib", "pathlib", "shutil", "typing"}


def test_no_line_of_the_client_imports_more_than_the_standard_library():
    nodes = [node for file in CLIENT.glob("pulse/**/*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"pulse"}


def test_no_shape_of_a_secret_is_too_new_for_the_oldest_python():
    assert not re.findall(r"(?<!\\)[*+?}]\+|\(\?>", Path(secret_shapes.__file__).read_text())


def test_over_https_a_report_goes_only_to_a_trusted_server(shell, api):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(trusted := shell.folder / "authority.pem")
    api.tls = context
    url = api.url.replace("http:", "https:")
    assert "certificate verify failed" in shell.pulse("report", "a=1", PULSE_URL=url).stderr
    assert api.requests == []
    shell.pulse("report", "a=2", PULSE_URL=url, SSL_CERT_FILE=str(trusted))
    assert api.values() == [1, 2]


@pytest.mark.parametrize(
    "line",
    ["PULSE_TOKEN={}", 'export PULSE_TOKEN="{}"\r', "\ufeffPULSE_TOKEN = '{}'", "PULSE_TOKEN={} # ours"],
)
def test_the_token_can_come_from_dotenv(shell, api, line):
    (shell.folder / ".env").write_text(line.format(TOKEN) + "\n# PULSE_TOKEN=old\nPULSE_URL=overruled\n")
    assert shell.pulse("report", "a=1", PULSE_TOKEN="").returncode == 0
    assert api.values() == [1]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"PULSE_TOKEN": ""}, "PULSE_TOKEN is not set"),
        ({"PULSE_TOKEN": "two\nlines"}, "PULSE_TOKEN is not a token"),
        ({"PULSE_TOKEN": "wrong"}, "token is unknown"),
        ({"PULSE_URL": "no-scheme"}, "PULSE_URL is not an address"),
        ({"PULSE_URL": "http://127.0.0.1:port"}, "PULSE_URL is not an address"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_kept(shell, setting, said):
    done = shell.pulse("report", "a=1", **setting)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert said in done.stderr
    assert not shell.spool.exists()


def test_a_ping_url_is_not_taken_for_the_address(shell, api):
    done = shell.pulse("context", PULSE_URL=f"{api.url}/ping/00000000-0000-0000-0000-000000000000")
    assert "ping URL" in done.stderr


def test_a_redirect_is_not_followed(shell, api):
    api.fault = 302, "", ("Location", f"{api.url}/elsewhere")
    done = shell.pulse("context")
    assert done.returncode == 1
    assert "redirects elsewhere" in done.stderr


def test_context_is_markdown_with_the_answers_that_wait(shell, api):
    answer = {"option": "Hold", "text": None, "refused": False, "reason": "a typo"}
    api.context = {
        "soul": "## Objective\nGrow.\n",
        "memory": "",
        "focus": [],
        "learnings": [],
        "knowledge": ["draft: Readers\nMost read on phones."],
        "answers": [{"id": "d1", "question": "Publish?", "answer": answer}],
    }
    assert shell.pulse("context").stdout == (
        "# Soul\n\n## Objective\nGrow.\n\n"
        "# Knowledge\n\n## draft: Readers\nMost read on phones.\n\n"
        "# Answers not yet applied\n\n- Publish? → Hold (reason: a typo; id: d1)\n"
    )
