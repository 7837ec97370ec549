"""Resampling by a ratio that is traced, for `speed` and `pitch_shift`.

In plain JAX, a filter made for each row's ratio removes what would alias, and doubles the rate.
That leaves so much spare bandwidth above the signal that a short, fixed interpolator can read it
at any position. The C++, which is `resample_gridded`, does the same in the frequency domain.
"""
