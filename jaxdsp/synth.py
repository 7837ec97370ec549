"""Sound from controls, with gradients in all of them: sines, harmonics and shaped noise."""

from jaxdsp._synthesis.noise import filtered_noise
from jaxdsp._synthesis.oscillators import harmonic, oscillators

__all__ = ["filtered_noise", "harmonic", "oscillators"]
