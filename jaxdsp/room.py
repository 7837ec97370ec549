"""Simulated rooms. Lengths are in metres, from a corner of the room."""

from jaxdsp._rooms.decay import rt60
from jaxdsp._rooms.shoebox import impulse_response

__all__ = ["impulse_response", "rt60"]
