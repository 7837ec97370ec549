"""Comparing an estimate with its target."""
