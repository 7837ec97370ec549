"""An oscillator's phase in turns: the sum of its frequency over the samples before, over the rate.

The sum is kept in double precision, and only its fraction is rounded, so that it never drifts.
"""
