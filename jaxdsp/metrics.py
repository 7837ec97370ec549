"""The scores that papers on enhancement and separation report.

Each takes `(estimate, target)` of one shape, `(..., samples)`, and returns one value for each
example, `(...)`; higher is better. Negated, any of them is a loss. If either signal is a `Padded`,
only samples valid in both count. A clip that is too short to score is an error, and gives NaN where
it is traced.
"""

from jaxdsp._scores.distortion import sdr, si_sdr
from jaxdsp._scores.intelligibility import stoi

__all__ = ["sdr", "si_sdr", "stoi"]
