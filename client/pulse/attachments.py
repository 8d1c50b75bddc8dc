"""Reads the files that go with a question or a run."""

from __future__ import annotations

import os
from binascii import b2a_base64
from collections.abc import Collection, Iterable
from contextlib import suppress

from pulse.errors import Refusal
from pulse.masking import mask_known

MB = 1024**2
LARGEST_FILE = 5 * MB
ALL_FILES = 10 * MB
MOST_FILES = 10


def read_files(paths: Iterable[str | os.PathLike[str]]) -> list[dict[str, str]]:
    """The files as the API takes them."""
    paths = list(paths)
    if len(paths) > MOST_FILES:
        raise Refusal(f"That is {len(paths)} files; attach at most {MOST_FILES}.")
    return [read_file(path) for path in paths]


def read_file(path: str | os.PathLike[str], secrets: Collection[str] = ()) -> dict[str, str]:
    """The secrets are masked if it is text."""
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Refusal(f"{os.fspath(path)} cannot be attached ({error.strerror}); check its path.") from None
    if not content:
        raise Refusal(f"{os.fspath(path)} is empty, so it cannot be attached.")
    if len(content) > LARGEST_FILE:
        raise Refusal(f"{os.fspath(path)} is over {LARGEST_FILE // MB} MB; attach a smaller file.")
    with suppress(UnicodeDecodeError):
        content = mask_known(content.decode(), secrets).encode() if secrets else content
    return {"name": os.path.basename(path), "content": b2a_base64(content, newline=False).decode()}
