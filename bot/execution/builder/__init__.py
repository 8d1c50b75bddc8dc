"""The Builder, both ways: errands that Pulse sends it, and inquiries and edits that it sends Pulse."""
