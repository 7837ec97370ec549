"""The front ends of well-known models, with their exact conventions."""

from jaxdsp._presets.kaldi import kaldi_fbank, kaldi_mfcc
from jaxdsp._presets.neural import hifigan, nemo, whisper

__all__ = ["hifigan", "kaldi_fbank", "kaldi_mfcc", "nemo", "whisper"]
