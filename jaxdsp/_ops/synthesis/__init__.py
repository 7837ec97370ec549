"""Inverse-transforms frames, windows them and overlap-adds: the transpose of the complex STFT.

It is behind `istft`, `griffinlim` and overlap-add convolution.
"""
