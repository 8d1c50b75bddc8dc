"""What passes to and from other services."""
