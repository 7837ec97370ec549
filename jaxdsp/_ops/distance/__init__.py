"""Sums that compare two magnitude spectrograms, frame by frame. The CPU stores neither.

They are behind the STFT and mel losses.
"""
