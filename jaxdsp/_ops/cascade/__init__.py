"""Second-order sections in series, in state-space form.

A section is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n], given as the matrix
M = [[A, B], [C, D]]. Rounding M to float32 would move the poles of a sharp filter, so it comes as
the rounded matrix and the remainder that rounding left. It is behind `sosfilt`, the biquads and
`lfilter`.
"""
