"""Takes the mail outbox to the mail server."""
