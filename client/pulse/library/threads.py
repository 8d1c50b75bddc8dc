"""Keeps calls to Pulse off the event loop."""

from collections.abc import Callable


async def in_thread(call: Callable[[], object]) -> None:
    """Makes a short call in a thread. It is made even if the task is cancelled meanwhile."""
    import asyncio  # A program that awaits nothing is spared its loading.

    await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, call))
