"""Reads between samples, by taps that are polynomials in the position (Farrow, 1988).

It is the second step of `varispeed` in plain JAX and in float64.
"""
