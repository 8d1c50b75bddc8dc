"""The server's settings, and opening its store."""
