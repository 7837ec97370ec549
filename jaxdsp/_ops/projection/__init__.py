"""How much of a signal is a filtered copy of another, which is behind `metrics.sdr`.

The rest is a small difference of large sums, so all of it is done in double precision.
"""
