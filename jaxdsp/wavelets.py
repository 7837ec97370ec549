"""Wavelet transforms, with PyWavelets' names and values. Naming a wavelet needs that package."""

from jaxdsp._wavelets.continuous import cwt
from jaxdsp._wavelets.discrete import wavedec, waverec

__all__ = ["cwt", "wavedec", "waverec"]
