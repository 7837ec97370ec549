"""Random changes for training. Each takes one key, and makes a different draw for each example.

A new key never compiles, and a new range only if it sets a shape.
"""

from jaxdsp._augmenting.acoustics import add_noise, equalize, gain, reverb
from jaxdsp._augmenting.masks import spec_augment
from jaxdsp._augmenting.playback import pitch_shift, speed
from jaxdsp._augmenting.rooms import room

__all__ = [
    "add_noise",
    "equalize",
    "gain",
    "pitch_shift",
    "reverb",
    "room",
    "spec_augment",
    "speed",
]
