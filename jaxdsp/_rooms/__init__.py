"""Simulating rooms, and measuring their responses."""
