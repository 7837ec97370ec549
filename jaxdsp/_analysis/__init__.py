"""Loudness, and descriptions of music and speech."""
