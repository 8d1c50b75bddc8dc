"""How long to wait before trying again, and when to stop trying."""

import random
from dataclasses import dataclass
from datetime import timedelta

# No wait lasts through more doublings than this, and a great many would overflow.
MOST_DOUBLINGS = 20


@dataclass(frozen=True)
class RetryPolicy:
    """Waits that double from the first to the longest."""

    first_wait: timedelta = timedelta(seconds=1)
    longest_wait: timedelta = timedelta(minutes=5)
    # Each wait is cut by up to this share, so that what failed together does not come back together.
    jitter: float = 0
    # The work applies this, since only it knows which failures count and whom to tell.
    give_up_after: timedelta = timedelta.max

    def wait(self, failures: int, at_least: timedelta = timedelta(0)) -> timedelta:
        """The wait after that many failures in a row. The far side may have asked for `at_least`."""
        doubled = self.bounded(self.first_wait * 2 ** min(failures - 1, MOST_DOUBLINGS))
        return max(at_least, doubled * random.uniform(1 - self.jitter, 1))

    def bounded(self, wait: timedelta) -> timedelta:
        return min(max(wait, self.first_wait), self.longest_wait)
