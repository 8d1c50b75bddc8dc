"""A source in words that hold no credential, for the log, a plan's changes and the agent."""

from bot.lib import phrases
from bot.spec.bodies import fingerprint_of
from bot.spec.sources import SECRET_NAME, SourceSpec
from pulse.masking import mask

_GUARDED = {"database", "json_url", "prometheus", "csv", "headers"}


def described(source: SourceSpec) -> str:
    """All that it states. Its address and headers show only as a mark, which changes when they do."""
    stated = source.model_dump(mode="json", exclude_defaults=True, exclude=_GUARDED)
    settings = [f"{key} “{_shown(value)}”" for key, value in stated.items()]
    if source.headers or not SECRET_NAME.fullmatch(source.address):
        what = "address and headers" if source.headers else "address"
        settings.insert(0, f"{what} #{fingerprint_of(repr((source.address, source.headers)))[:4]}")
    return f"{source.in_words()} [{', '.join(settings)}]" if settings else source.in_words()


def _shown(value: str | list[str]) -> str:
    return phrases.one_line(mask(value if isinstance(value, str) else ", ".join(value)), 1_000)
