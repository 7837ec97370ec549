"""Aligning a sequence of frames with another, with labels, or with the states of a model."""

from jaxdsp._sequences.ctc import forced_align
from jaxdsp._sequences.markov import viterbi
from jaxdsp._sequences.warping import dtw, soft_dtw

__all__ = ["dtw", "forced_align", "soft_dtw", "viterbi"]
