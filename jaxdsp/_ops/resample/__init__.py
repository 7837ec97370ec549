"""Rational resampling: by a matrix product, overlap-save, a grid or a table of cubics.

It is behind `resample`, `resample_poly` and `speed`.
"""
