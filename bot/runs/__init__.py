"""Runs: recording those that are reported, and queueing and ending those that Pulse starts."""
