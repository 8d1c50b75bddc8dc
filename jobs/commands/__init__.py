"""Runs a workflow's commands as confined processes."""
