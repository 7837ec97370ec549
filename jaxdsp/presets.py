"""The front ends of well-known models, with their exact conventions."""

from jaxdsp._presets.extractors import ast, seamless_m4t, speecht5, wav2vec2
from jaxdsp._presets.kaldi import kaldi_fbank, kaldi_mfcc
from jaxdsp._presets.neural import hifigan, nemo, whisper
from jaxdsp._presets.tensorflow import tf_logmel

__all__ = [
    "ast",
    "hifigan",
    "kaldi_fbank",
    "kaldi_mfcc",
    "nemo",
    "seamless_m4t",
    "speecht5",
    "tf_logmel",
    "wav2vec2",
    "whisper",
]
