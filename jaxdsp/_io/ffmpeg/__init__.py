"""Decoding through PyAV, which is imported only when a file needs it."""
