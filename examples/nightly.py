"""A nightly job that Pulse watches. Set PULSE_URL and PULSE_TOKEN, for a goal with a metric `subscribers`."""

from pathlib import Path

import pulse

with pulse.run("nightly"):
    pulse.report(subscribers=len(Path("subscribers.txt").read_text().split()))
