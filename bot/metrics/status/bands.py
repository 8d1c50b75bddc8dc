"""The status that goes with a chance. Both come from one rounding, so they never disagree."""

from storage.tables import Status

# In percent.
ON_TRACK_FROM, OFF_TRACK_UNDER = 60, 20


def percent(chance: float) -> int:
    """A forecast is never certain, however it rounds."""
    return min(99, max(1, round(100 * chance)))


def band(chance: float) -> Status:
    if percent(chance) >= ON_TRACK_FROM:
        return Status.ON_TRACK
    return Status.OFF_TRACK if percent(chance) < OFF_TRACK_UNDER else Status.AT_RISK
