# Save as .github/workflows/nightly.yml. It counts the lines of subscribers.txt, for a goal with a metric
# named `subscribers`. Give the repository the variable PULSE_URL and the secret PULSE_TOKEN.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  # Lets Pulse start it as a step.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    runs-on: ubuntu-latest
    env:
      PULSE_URL: ${{ vars.PULSE_URL }}
      # Under this id, a run that Pulse also sees on GitHub is still one run.
      RUN: github-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v5

      - name: Count the subscribers
        id: count
        run: |
          count=$(awk 'NF { lines++ } END { print lines + 0 }' subscribers.txt)
          echo "subscribers=$count" >> "$GITHUB_OUTPUT"

      - name: Report to Pulse
        if: always()
        # Pulse being down does not fail the job.
        continue-on-error: true
        env:
          PULSE_TOKEN: ${{ secrets.PULSE_TOKEN }}
          SUBSCRIBERS: ${{ steps.count.outputs.subscribers }}
          JOB_STATUS: ${{ job.status }}
        run: |
          send() {
            curl -fsS -m 10 --retry 5 --retry-connrefused -o /dev/null \
              -H "Authorization: Bearer $PULSE_TOKEN" -d @- "$PULSE_URL$1"
          }
          # Not being able to count is not the same as counting 0.
          reading='"unavailable": "the count failed"'
          [ -z "$SUBSCRIBERS" ] || reading="\"value\": $SUBSCRIBERS"
          case $JOB_STATUS in
            success) status=succeeded ;;
            cancelled) status=interrupted ;;
            *) status=failed ;;
          esac
          # A reading that is refused must not keep the run's outcome from being sent.
          printf '{"id": "%s", "run": "%s", "metric": "subscribers", %s}' "$RUN" "$RUN" "$reading" | send /v1/readings ||
            echo "::warning::Pulse did not take the reading"
          printf '{"id": "%s", "route": "nightly", "status": "%s"}' "$RUN" "$status" | send /v1/runs
