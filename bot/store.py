"""Opens the data folder."""

from sqlalchemy.exc import DatabaseError

from bot.errors import Refusal
from bot.settings import Settings
from storage.database import Database
from storage.engine import NewerSchema


def open_store(settings: Settings) -> Database:
    file = settings.pulse_home / "pulse.db"
    try:
        settings.pulse_home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Database(file)
    except OSError as error:
        mend = "set PULSE_HOME to a folder that you can write to"
        raise Refusal(f"{file} cannot be opened ({error.strerror}); {mend}.") from None
    except NewerSchema:
        raise Refusal(f"{file} was written by a newer Pulse; upgrade Pulse to open it.") from None
    except DatabaseError as error:
        mend = "check the disk, or restore the file from a backup"
        raise Refusal(f"{file} cannot be opened ({error.orig}); {mend}.") from None
