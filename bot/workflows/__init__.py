"""Plans, and the runs that Pulse starts from them."""
