"""Moves an axis. XLA does that well, but NumPy copies a transposed view slowly, so it has C++."""
