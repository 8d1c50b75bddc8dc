"""The file of `pulse decide --draft`: read for the card, and written back as it was approved."""

from __future__ import annotations

import codecs
import os

from pulse.errors import Refusal

LONGEST = 20_000


class DraftFile:
    def __init__(self, path: str) -> None:
        self.path = path
        try:
            # Opened for writing too, so that nobody edits a text that could not be written back.
            with open(path, "r+b") as file:
                # A character takes up to four bytes.
                saved = file.read(4 * LONGEST + 4)
            text = codecs.getincrementaldecoder("utf-8-sig")().decode(saved, final=len(saved) <= 4 * LONGEST)
        except OSError as error:
            raise Refusal(
                f"--draft {path} cannot be read and written ({error.strerror}); check its path."
            ) from None
        except UnicodeDecodeError:
            raise Refusal(f"--draft {path} is not UTF-8 text; save it as UTF-8, or use --attach.") from None
        if "\0" in text:
            raise Refusal(f"--draft {path} is not UTF-8 text; save it as UTF-8, or use --attach.")
        self.text = text.replace("\r\n", "\n")
        if not self.text.strip():
            raise Refusal(f"--draft {path} is empty, so there is nothing to approve.")
        if len(self.text) > LONGEST:
            raise Refusal(f"--draft {path} is over {LONGEST:,} characters; shorten it, or use --attach.")
        self._encoding = "utf-8-sig" if saved.startswith(codecs.BOM_UTF8) else "utf-8"
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def write(self, approved: str) -> None:
        """Also undoes whatever has changed the file meanwhile, which nobody approved."""
        content = approved.replace("\n", self._newline).encode(self._encoding)
        try:
            with open(self.path, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            cause = f"The approved draft could not be written to {self.path} ({error.strerror})"
            raise Refusal(f"{cause}; Pulse’s log has its text.") from None
