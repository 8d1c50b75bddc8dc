"""Why a metric changed: the labels behind it, what moved with it, and what happened just before."""
