"""Calls to Slack: delivering the outbox, looking people up, and moving files."""
