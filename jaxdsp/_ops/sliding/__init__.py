"""Zero mean and unit variance over a window that slides as Kaldi's does, for `cmvn`.

A window's sums are differences of running sums, so all of it is done in double precision.
"""
