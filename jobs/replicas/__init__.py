"""What lets several servers share the work: leases, the placement of runs, and Redis."""
