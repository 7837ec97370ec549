"""Recursive and finite filters, and their design."""
