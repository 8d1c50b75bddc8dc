"""What is remembered of a goal: its memory, focus areas, concerns and learnings."""
