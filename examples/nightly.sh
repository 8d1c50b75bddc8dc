#!/bin/sh
# A nightly job that Pulse watches. It counts the lines of subscribers.txt, for a goal with a metric
# named `subscribers`. Put PULSE_URL and PULSE_TOKEN in /srv/newsletter/.env, and this in the crontab:
#
#   PATH=/home/you/.local/bin:/usr/bin:/bin
#   0 3 * * * cd /srv/newsletter && ./nightly.sh
set -eu

# The script starts itself again under `pulse run`, which reports its start, end, exit code and log.
[ -n "${PULSE_RUN:-}" ] || exec pulse run --route nightly -- sh "$0" "$@"

if [ ! -r subscribers.txt ]; then
    # Not being able to count is not the same as counting 0.
    pulse report subscribers --unavailable "subscribers.txt is missing"
    echo "subscribers.txt is missing" >&2
    exit 1
fi

echo "METRIC: subscribers=$(grep -c . subscribers.txt)"
