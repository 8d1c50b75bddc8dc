"""What runs by the clock or from a queue: watching, daily messages, digests and delivery."""
