"""What lets several servers share the work: leases and Redis."""
