"""Elementwise formulas that take one pass in either runtime.

XLA fuses them by itself. NumPy would make a pass for each operation, on one thread, so there a
formula is recorded once and interpreted in C++, a block at a time.
"""
