"""Solves a positive definite Toeplitz system in double precision, after Levinson (1947)."""
