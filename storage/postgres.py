"""The store on a PostgreSQL server. One lock keeps writes serial across replicas, as they are on SQLite."""

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

WRITE_LOCK = int.from_bytes(b"Puls")
# How long a frozen replica can keep the others from writing.
SILENT_SECONDS = 10
LOCK_NOT_AVAILABLE = "55P03"
# Whatever the URL says comes first.
CONNECTION = {
    "application_name": "pulse",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "2",
    "tcp_user_timeout": "20000",
}

# Each setting lasts one transaction, so none depends on keeping a session.
_READ = """
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout = '60s'
"""
_WRITE = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '{SILENT_SECONDS}s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""
_LIMITS = f"SET LOCAL lock_timeout = '{SILENT_SECONDS + 5}s'; SET LOCAL statement_timeout = '60s'"
_NO_LIMITS = "SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0"
# A client that froze half-way through a statement is not idle, so the server's own timeout misses it.
_EVICT = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = {WRITE_LOCK} AND granted AND datname = current_database()
    AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '{SILENT_SECONDS}s'
"""


class Unreachable(OperationalError):
    """The database cannot be used just now. Nothing is wrong with the work, which can be tried again."""

    def __init__(self, cause: BaseException) -> None:
        super().__init__(None, None, cause)

    def __str__(self) -> str:
        return str(self.orig).partition("\n")[0]


def connect(url: URL, *, writing: bool, revision: str | None) -> Engine:
    """Opens the database. With no `revision` it is for migrating, which may take as long as it needs."""
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query=CONNECTION | dict(url.query)),
        hide_parameters=True,
        pool_pre_ping=True,
        # A prepared statement would outlive a migration, and a pooler's session.
        connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
    )
    statements = [_WRITE if writing else _READ, _LIMITS if revision else _NO_LIMITS]
    statements += ["SET LOCAL TIME ZONE 'UTC'", *[f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"] * writing]

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(";".join(statements))
        if revision and connection.exec_driver_sql("TABLE alembic_version").scalar() != revision:
            raise Unreachable(RuntimeError("a newer Pulse has upgraded the database; upgrade this one too"))

    @event.listens_for(engine, "handle_error")
    def sort_out(context: ExceptionContext) -> Exception | None:
        error, connection = context.original_exception, context.connection
        locked_out = getattr(error, "sqlstate", None) == LOCK_NOT_AVAILABLE
        if locked_out and connection and (driver := connection.connection.driver_connection):
            driver.rollback()
            driver.execute(_EVICT)
        lost = context.is_disconnect or connection is None
        return Unreachable(error) if (lost or locked_out) and not context.is_pre_ping else None

    return engine
