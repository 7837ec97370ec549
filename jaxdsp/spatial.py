"""Microphone arrays. `X` is the STFT of an array's signals, `(..., mics, bins, frames)`.

Values and gradients are finite on silence, and with dead or identical microphones.
"""

from jaxdsp._spatial.beamforming import beamform, covariance, mvdr
from jaxdsp._spatial.delay import gcc_phat
from jaxdsp._spatial.dereverberation import wpe

__all__ = ["beamform", "covariance", "gcc_phat", "mvdr", "wpe"]
