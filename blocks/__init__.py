"""Block Kit: pure functions from stored rows to messages, pages and forms."""
