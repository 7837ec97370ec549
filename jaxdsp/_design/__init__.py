"""Filters as coefficients: their design, their forms and their responses."""
