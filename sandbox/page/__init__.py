"""The browser page on top of the stand-in."""
