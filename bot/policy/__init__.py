"""What may be done unasked, and the proposals and holds that stand in for the rest."""
