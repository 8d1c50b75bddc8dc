"""Reads the jobs that a crontab or Healthchecks lists, to start a workflow that expects them."""
