"""Checks, types and small functions of bare arrays, which work on NumPy's and JAX's alike."""
