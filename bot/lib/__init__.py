"""Small tools that know nothing of goals: the clock, cron, numbers, durations, phrases and validation."""
