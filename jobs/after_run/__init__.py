"""The chores that follow a run: its backup, its dashboard and its message."""
