"""Finds a wavelet in PyWavelets."""

from typing import Any

from jaxdsp._core.lazy import optional_import


def pywt() -> Any:
    """The module, or an error that says how to install it."""
    return optional_import("pywt", "a wavelet's name", "PyWavelets")


def named_wavelet(name: str, kind: str) -> Any:
    """A "discrete" or "continuous" wavelet of PyWavelets."""
    try:
        return (pywt().Wavelet if kind == "discrete" else pywt().ContinuousWavelet)(name)
    except ValueError:
        raise ValueError(
            f"wavelet must be one of pywt.wavelist(kind={kind!r}), with any parameters as in "
            f"'cmor1.5-1.0'; got {name!r}"
        ) from None
