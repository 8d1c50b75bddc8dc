"""A stand-in for Pulse's HTTP API that can be down, slow or wrong, and a shell to call it from."""

import json
import os
import queue
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TOKEN = "pulse_" + "a" * 43
OTHER_TOKEN = "pulse_" + "b" * 43
BIN = Path(sys.executable).parent
PATIENCE = 60
HANG, DROP = "hang", "drop"


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.fault = None
        self.tls = None
        self.context = {}
        self.decision = None
        self.run_started = threading.Event()
        self.polls = queue.Queue()
        self.poll_replies = queue.Queue()
        self.closing = threading.Event()

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, address

    def posted(self, ending):
        return [body for _, path, body in self.requests if path.endswith(ending)]

    def readings(self):
        return [reading for batch in self.posted("/readings") for reading in batch]

    def values(self):
        return [reading["value"] for reading in self.readings()]

    def ended_run(self):
        (run,) = [run for run in self.posted("/runs") if run["status"] != "started"]
        return run

    def answer(self, state="answered", **answer):
        blank = {"option": None, "text": None, "by": "U1", "reason": None, "refused": False}
        self.poll_replies.put({"state": state, "answer": blank | answer if answer else None})

    def reply_to(self, token, path, body):
        if self.fault == HANG:
            self.closing.wait()
            return DROP
        if self.fault:
            return self.fault
        if token not in (TOKEN, OTHER_TOKEN):
            return 401, {"error": "That token is unknown; get a new one."}
        if path == "/v1/readings" and "misspelt" in json.dumps(body):
            return 422, {"error": "There is no metric misspelt; use subscribers."}
        path = re.sub(r"[?&]collector=[^&]+", "", path)
        self.requests.append((token, path, body))
        if path == "/v1/runs" and body["status"] == "started":
            self.run_started.set()
        if path == "/v1/decisions":
            self.decision = {"id": body["id"], "state": "open", "answer": None, "outcome": None}
            return 200, self.decision
        if "?wait=" in path:
            self.polls.put(path)
            change = self.poll_replies.get()
            return (200, self.decision | change) if isinstance(change, dict) else change
        if path == "/v1/readings":
            warnings = ["That looks suspect."] if '"value": 0.0' in json.dumps(body) else []
            return 200, {"stored": len(body), "repeated": 0, "warnings": warnings}
        return 200, self.context


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        reply = self.server.reply_to(self.headers["Authorization"].removeprefix("Bearer "), self.path, body)
        if reply == DROP:
            return
        status, content, *headers = reply
        with suppress(ConnectionError):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Shell:
    def __init__(self, folder, url):
        self.folder = folder
        self.spool = folder / ".local/state/pulse/spool"
        self.env = {
            "PATH": f"{BIN}:{os.defpath}",
            "HOME": str(folder),
            "PULSE_URL": url,
            "PULSE_TOKEN": TOKEN,
        }
        self.started = []

    def start(self, *command, stdin=subprocess.PIPE, **env):
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.env | env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def run(self, *command, **env):
        return finish(self.start(*command, **env))

    def pulse(self, *words, **env):
        return self.run("pulse", *words, **env)

    def script(self, script, **env):
        return self.pulse("run", "--", "sh", "-c", script, **env)


def finish(process):
    stdout, stderr = process.communicate(timeout=PATIENCE)
    assert "Traceback" not in stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


@pytest.fixture(name="api")
def api_fixture():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.poll_replies.put(DROP)
        server.shutdown()


@pytest.fixture(name="shell")
def shell_fixture(api, tmp_path):
    shell = Shell(tmp_path, api.url)
    yield shell
    for process in shell.started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(name="down")
def down_fixture():
    """Settings for a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield {"PULSE_URL": f"http://127.0.0.1:{held.getsockname()[1]}"}
