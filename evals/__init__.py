"""Situations that test a model's judgement, on the real app, by outcomes that code can check."""
