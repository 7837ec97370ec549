"""Padded signals, the type rule and argument checks."""
