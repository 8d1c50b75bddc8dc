"""Spares a process that starts thousands of Pulses their start-up costs, and their memory."""

import gc
import sqlite3
from itertools import count

import freezegun.api
import pytest
from sqlalchemy import Engine, Pool, event
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache

# freezegun searches every module for clocks at each freeze. These thousands hold none that Pulse reads.
NEVER_FROZEN = [
    *("_pytest.timing", "_pytest.runner", "anthropic.types", "anthropic.resources", "mcp_types"),
    *("alembic", "hypothesis", "openpyxl", "playwright", "pygments"),
]
TESTS_BETWEEN_FULL_COLLECTIONS = 100
_tests = count(1)


@pytest.fixture(scope="session", autouse=True)
def _statements_compiled_once():
    """SQLAlchemy compiles each statement once for each engine, and every test has new engines."""
    compiled = LRUCache(3_000)

    def share(connection):
        connection.execution_options(compiled_cache=compiled)

    with pytest.MonkeyPatch.context() as patch:
        # A dialect is part of the cache's key.
        patch.setattr(DefaultDialect, "__eq__", lambda one, other: type(one) is type(other), raising=False)
        patch.setattr(DefaultDialect, "__hash__", lambda dialect: hash(type(dialect)), raising=False)
        event.listen(Engine, "engine_connect", share)
        yield
        event.remove(Engine, "engine_connect", share)


@pytest.fixture
def _unflushed_commits():
    """Only a power cut shows whether a commit waited for the disk, and the waits are a sixth of a test."""

    def skip_flushes(connection, record, _proxy):
        if isinstance(connection, sqlite3.Connection) and record.info.setdefault("flushes", True):
            connection.execute("PRAGMA synchronous = OFF")
            record.info["flushes"] = False

    event.listen(Pool, "checkout", skip_flushes)
    yield
    event.remove(Pool, "checkout", skip_flushes)


@pytest.fixture(scope="session", autouse=True)
def _quick_freezes():
    """To learn whether a module has changed since the last freeze, freezegun hashes all its names."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            freezegun.api,
            "_get_module_attributes_hash",
            lambda it: (id(it), len(getattr(it, "__dict__", ()))),
        )
        yield


@pytest.fixture(autouse=True)
def _short_collections():
    """Collecting all that earlier tests left could stall Pulse, which PostgreSQL would take for frozen."""
    if next(_tests) % TESTS_BETWEEN_FULL_COLLECTIONS == 0:
        gc.unfreeze()
    gc.collect()
    gc.freeze()
    # A test's garbage can wait for the next test.
    gc.set_threshold(50_000, 20, 20)
