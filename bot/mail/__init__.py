"""Email: whose address is whose, what waits to be sent, and the links that answer."""
