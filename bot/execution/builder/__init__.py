"""The Builder, both ways: tasks that Pulse sends it, and inquiries and edits that it sends Pulse."""
