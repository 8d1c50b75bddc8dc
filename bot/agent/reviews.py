"""Starts a full review."""

from bot.wakeups.agent_queue import start_review as start

__all__ = ["start"]
