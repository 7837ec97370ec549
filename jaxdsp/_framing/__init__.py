"""Cutting signals into frames and blocks, and extending them past their ends."""
