"""The entries of `readable`: files of the workflow's folder, and databases, that the agent may read."""

from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator

from bot.lib.validation import shown
from bot.spec.sources import SECRET_NAME
from bot.spec.values import Line

MOST_READABLE = 50
SQLITE_FILES = (".db", ".sqlite", ".sqlite3")


def is_database(entry: str) -> bool:
    return bool(SECRET_NAME.fullmatch(entry)) or entry.lower().endswith(SQLITE_FILES)


def _checked(entry: str) -> str:
    if SECRET_NAME.fullmatch(entry):
        return entry
    # The entry is not repeated, since an address may hold a password.
    if "://" in entry or "${" in entry:
        raise ValueError("give a database’s whole address as ${NAME}, and set NAME in the server’s .env.")
    path = PurePosixPath(entry.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or entry.startswith("~") or entry[1:2] == ":":
        raise ValueError(f"{shown(entry)} is outside the workflow’s folder; give a path within it.")
    if any(part.startswith(".") for part in path.parts):
        raise ValueError(f"{shown(entry)} is hidden, and no hidden file is ever read; remove it.")
    if "**" in entry:
        raise ValueError(f"{shown(entry)} has **; name a folder, and all that is beneath it is readable.")
    if is_database(entry) and set("*?[") & set(entry):
        raise ValueError(f"{shown(entry)} is a pattern; name each database by itself.")
    return str(path)


Readable = Annotated[Line, AfterValidator(_checked)]
