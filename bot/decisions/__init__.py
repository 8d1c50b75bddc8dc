"""Decisions: asked once, answered once, and followed until the answer is applied."""
