"""The server's settings, and the prices and addresses that they are checked against."""
