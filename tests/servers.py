"""Throwaway PostgreSQL and Redis servers, from the installed programs, on loopback ports of their own."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import psycopg
import pytest
import redis
from sqlalchemy import make_url

from storage.engine import migrate

PASSWORD = secrets.token_hex(8)


def program(name, package):
    debians = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debians]))
    return found or pytest.skip(f"needs {name}, from the package {package}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


class Server:
    """It keeps its port and its data when it is stopped and started again."""

    ready = ""
    stopped_by = signal.SIGTERM

    def __init__(self):
        self.port, self.folder, self.process = free_port(), Path(tempfile.mkdtemp()), None
        # PostgreSQL will not run as root.
        self._how = {"cwd": self.folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        if "user" in self._how:
            shutil.chown(self.folder, "nobody")

    def start(self):
        if self.process:
            return
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        self.process, said = subprocess.Popen(self.command, **pipes, **self._how), ""
        while self.ready not in said:
            line = self.process.stdout.readline()
            assert line, said
            said += line
        threading.Thread(target=_drain, args=[self.process.stdout], daemon=True).start()

    def stop(self):
        if self.process:
            self.process.send_signal(self.stopped_by)
            self.process.send_signal(signal.SIGCONT)
            self.process.wait()
            self.process = None

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


def _drain(output):
    with output:
        output.read()


class Postgres(Server):
    ready = "ready to accept connections"
    stopped_by = signal.SIGINT

    def __init__(self):
        initdb = Path(program("initdb", "postgresql")).resolve()
        super().__init__()
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = [
            "--username=pulse",
            "--auth=password",
            "--pwfile=password",
            "--encoding=UTF8",
            "--locale=C",
        ]
        subprocess.run([initdb, "--no-sync", *options, "data"], check=True, capture_output=True, **self._how)
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "autovacuum=off"]
        # Pulse must depend on neither of these, nor on the template's way of sorting.
        settings += ["timezone=Pacific/Auckland", "synchronous_commit=off"]
        self.command = [initdb.with_name("postgres"), "-D", "data", f"--port={self.port}"]
        self.command += [f"--{setting}" for setting in settings]
        self._made = []
        self.start()
        migrate(make_url(self._create("migrated", "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE en")))

    def crash(self):
        """It ends at once, and recovers from its log when it is next started."""
        self.process.send_signal(signal.SIGQUIT)

    def url(self, name):
        return f"postgresql://pulse:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def database(self, options="TEMPLATE migrated"):
        """The URL of a new one. Copying a template is much quicker than migrating."""
        self._made.append(name := f"test_{secrets.token_hex(4)}")
        return self._create(name, options)

    def empty_database(self, options=""):
        return self.database(f"TEMPLATE template0 {options}")

    def drop_databases(self):
        self.start()
        while self._made:
            self._manage(f"DROP DATABASE {self._made.pop()} WITH (FORCE)")

    def _create(self, name, options):
        self._manage(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _manage(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


class Redis(Server):
    ready = "Ready to accept connections"

    def __init__(self):
        server = program("redis-server", "redis-server")
        super().__init__()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.command = [server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.command += ["--requirepass", PASSWORD]
        self.start()

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()


class Prometheus(Server):
    """It scrapes nothing, and holds the samples that it is given, in the OpenMetrics format."""

    ready = "Server is ready to receive web requests"

    def __init__(self, samples):
        server, tool = program("prometheus", "prometheus"), program("promtool", "promtool")
        super().__init__()
        for name, text in {"samples": f"{samples}\n# EOF\n", "empty.yml": ""}.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o644)
        fill = [tool, "tsdb", "create-blocks-from", "openmetrics", "samples", "data"]
        subprocess.run(fill, check=True, capture_output=True, **self._how)
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [server, "--config.file=empty.yml", "--storage.tsdb.path=data"]
        self.command += [f"--web.listen-address=127.0.0.1:{self.port}", "--query.lookback-delta=6h"]
        self.start()
