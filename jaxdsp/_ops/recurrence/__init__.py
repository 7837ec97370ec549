"""A state of two numbers that obeys s[n] = s[n-1] + F[n] s[n-1] + v[n], from rest.

F is the state matrix minus the identity, so that a slow filter survives rounding to float32.
It is behind `svf`.
"""
