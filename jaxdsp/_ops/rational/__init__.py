"""A transfer function b / a, run without factoring it and with float64 between b and a.

The zeros of a sharp filter cancel most of what its poles amplify. Rounding the signal between
them would cost as many digits, and more in the gradients.
"""
