"""The all-pole recurrence of any order, with coefficients that may change at every sample.

It solves L y = x, where L is unit lower triangular with L[n, n - 1 - k] = a[k, n]. Its adjoint
solves with the transpose of L. It is behind `allpole`, `linear_recurrence`, `signal.dlsim` and a
traced or complex `lfilter`.
"""
