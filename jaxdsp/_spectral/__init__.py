"""Framing, the STFT and features made from it."""
