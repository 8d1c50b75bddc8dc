"""A goal's status: judged from its readings, and put into a sentence."""
