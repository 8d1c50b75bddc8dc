"""Slack as a way in: messages, the slash command, clicks and forms."""
