"""Aligning one sequence with another, with labels, or with the states of a model."""
