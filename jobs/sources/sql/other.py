"""A query through any other of SQLAlchemy's drivers. Its transaction is always rolled back."""

from contextlib import closing

from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import NoSuchModuleError

from jobs.sources.order import Order
from jobs.sources.sql.query import Result, Stop, failed, within_limits
from pulse.errors import Refusal

READ_ONLY = dict.fromkeys(("mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY")


def run(url: URL, query: str, order: Order, stop: Stop) -> Result:
    try:
        connection = create_engine(url, poolclass=NullPool).connect()
    except (NoSuchModuleError, ImportError) as error:
        lacks = f" ({error.name})" if isinstance(error, ImportError) and error.name else ""
        mend = "install it beside Pulse, or name one that is there, as in mysql+pymysql://"
        raise Refusal(f"The driver for {url.drivername}{lacks} is not installed; {mend}.") from None
    except Exception as error:
        # A driver's own words can hold the password.
        cause = type(getattr(error, "orig", error)).__name__
        mend = "check its address, user and password"
        raise Refusal(f"The source’s database could not be opened ({cause}); {mend}.") from None
    try:
        with closing(connection):
            if read_only := READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(read_only)
            options = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(query, execution_options=options)
            return list(result.keys()), within_limits(result, stop)
    except (Refusal, TimeoutError):
        raise
    except Exception as error:
        raise failed(getattr(error, "orig", error)) from None
