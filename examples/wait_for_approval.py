"""A workflow that asks its owner before it acts.

Set PULSE_URL and PULSE_TOKEN, for a goal with a count metric named `contacted`.
"""

import pulse

EMAILS_FOR = {"Send all 40": 40, "Send the 12 warmest leads only": 12, "Skip this week": 0}

decision = pulse.decide(
    "Send this week's 40 outreach emails?",
    list(EMAILS_FOR),
    recommend="Send all 40",
    why="All 40 addresses are verified, and none has been written to before.",
    blocks="this week's outreach",
)
if decision.reason:
    print(f"The reason: {decision.reason}")

# After a refusal, the owner's own words or no answer, there is no option.
emails = EMAILS_FOR[decision.option] if decision.option else 0
pulse.report(contacted=emails)
print(f"Done: contacted {emails} leads (an example: no real email was sent).")
