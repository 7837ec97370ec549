"""Wavelet transforms. PyWavelets supplies the wavelets themselves, and never sees a signal."""
