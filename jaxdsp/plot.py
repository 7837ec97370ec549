"""Pictures. Each function draws on the matplotlib axes `ax`, or on new ones, and returns them.

matplotlib is imported on first use; the `plot` extra installs it.
"""

from jaxdsp._plotting.buckets import padding
from jaxdsp._plotting.filters import frequency_response, poles_zeros
from jaxdsp._plotting.signals import spectrogram, waveform

__all__ = ["frequency_response", "padding", "poles_zeros", "spectrogram", "waveform"]
