"""Bytes as text, in the encodings that people's programs save."""

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def text_of(content: bytes) -> str | None:
    """None if it is not text."""
    import chardet

    encoding = chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    return encoding and content.decode(encoding, "replace")
