"""What is put together for people to read: the daily message, the digest, activity and the dashboard."""
