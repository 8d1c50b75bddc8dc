"""A query on PostgreSQL, in a read-only transaction that is never committed."""

import os
import socket
from contextlib import closing
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout, QueryCanceled, ReadOnlySqlTransaction
from sqlalchemy import URL

from bot.admin.store import database_url
from bot.config.smtp import is_loopback
from jobs.sources.order import Order
from jobs.sources.sql.query import ONLY_READS, OWN_STORE, Result, Stop, failed, within_limits
from pulse.errors import Refusal

PORT = 5432
RETRY_SECONDS = 1
BUSY = ("too many clients", "too many connections", "connection slots")
NO_ANSWER = "could not be reached; check that PostgreSQL is running at that host and port"
# By what the driver says. Its own words are never shown: from a mistyped address they can hold the password.
FAULTS = {
    "password": "refuses the user or the password; correct them",
    'role "': "does not know that user; correct it",
    "pg_hba.conf": "does not let this machine in; allow it in pg_hba.conf",
    'database "': "does not exist, or is closed to that user; check its name",
    "resolve host": "has a host name that was not found; correct it",
    "invalid response": NO_ANSWER,
    "invalid": "is named with an option that PostgreSQL does not take; correct what follows the ?",
    "certificate": "has a certificate that is not trusted; check sslmode and sslrootcert",
}
# Each lasts one transaction, so a pooler passes none on. The query's days are the goal's.
_SETTINGS = "SELECT set_config('statement_timeout', %s, true), set_config('TimeZone', %s, true)"
_REACH = """
SELECT session_user = %s::text
    OR EXISTS (
        SELECT FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER') AND (rolsuper OR rolreplication
        OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program',
                       'pg_read_all_stats', 'pg_signal_backend')))
    OR EXISTS (
        SELECT FROM pg_proc WHERE has_function_privilege(oid, 'EXECUTE')
        AND proname IN ('dblink', 'dblink_exec', 'dblink_connect', 'pg_read_file', 'pg_read_binary_file')),
    (SELECT count(DISTINCT relname) = 2 FROM pg_class WHERE relname IN ('wakeup', 'decisionkey'))
"""
TOO_MIGHTY = (
    "The database’s user can reach beyond that database, or is the one that Pulse stores with; "
    "have the operator give `readable` a user of its own that may only SELECT."
)


def run(url: URL, query: str, order: Order, stop: Stop) -> Result:
    if (own := database_url(order.settings)) and _place(own) == _place(url):
        raise Refusal(OWN_STORE)
    with (
        closing(_connect(url, order, stop)) as connection,
        socket.socket(fileno=os.dup(connection.fileno())) as line,
    ):
        # A server that has frozen enforces no timeout.
        stop.wake = lambda: line.shutdown(socket.SHUT_RDWR)
        if stop.is_set():
            raise TimeoutError
        connection.read_only = True
        try:
            cursor = connection.execute(_SETTINGS, [f"{order.seconds:.0f}s", order.timezone])
            if not order.by_operator:
                _require_confined(connection, own.username if own else None)
            # Streamed, it is one statement whatever it holds, and rows past the limit are never kept.
            with closing(cursor.stream(query.encode())) as stream:  # type: ignore[type-var]
                rows = within_limits(stream, stop)
            return [each.name for each in cursor.description or ()], rows
        except ReadOnlySqlTransaction:
            raise Refusal(ONLY_READS) from None
        except psycopg.Error as error:
            if isinstance(error, QueryCanceled) and "statement timeout" in str(error):
                raise TimeoutError from None
            raise failed(error.diag.message_primary or error) from None


def _require_confined(connection: psycopg.Connection[Any], stores_user: str | None) -> None:
    """Refuses a login through which a query could reach Pulse's store, or anything but this database."""
    [(reaches_further, is_a_store)] = connection.execute(_REACH, [stores_user]).fetchall()
    if is_a_store:
        raise Refusal(OWN_STORE)
    if reaches_further:
        raise Refusal(TOO_MIGHTY)


def _connect(url: URL, order: Order, stop: Stop) -> psycopg.Connection[Any]:
    given = {"host": url.host, "port": url.port, "user": url.username, "password": url.password}
    options: dict[str, Any] = {"application_name": "pulse source", "dbname": url.database} | given
    options |= {**url.query, "connect_timeout": round(order.seconds) + 1, "client_encoding": "utf8"}
    while True:
        try:
            return psycopg.connect(prepare_threshold=None, **options)
        except ConnectionTimeout:
            raise TimeoutError from None
        except (psycopg.Error, ValueError, TypeError) as error:
            said = str(error)
        if not any(words in said for words in BUSY):
            fault = next((fault for words, fault in FAULTS.items() if words in said), NO_ANSWER)
            raise Refusal(f"The source’s database {fault}.")
        if stop.wait(RETRY_SECONDS):
            raise TimeoutError


def _place(url: URL) -> tuple[object, ...]:
    host = str(url.query.get("host") or url.host or "localhost").lower()
    is_here = host.startswith("/") or is_loopback(host)
    name = url.query.get("dbname") or url.database or url.username
    return "localhost" if is_here else host, str(url.query.get("port") or url.port or PORT), name
