"""What runs by the clock or from a queue: `table.py` lists every job."""
