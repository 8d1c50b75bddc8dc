"""HTTP as a way in: the API, the ping URL and health."""
