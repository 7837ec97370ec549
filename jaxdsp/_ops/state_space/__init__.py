"""Turns the coefficients of second-order sections into the cascade kernel's matrices.

With w = z - pivot, a section is (b0 w² + f1 w + f0) / (w² + e1 w + e0), where the pivot is the one
of 1 and -1 that the poles are nearer to. Every coefficient is then a sum of like-signed analog
ones. The realisation is the transposed direct form in w:

    A = pivot I + [[-e1, 1], [-e0, 0]],  B = (f1 - b0 e1, f0 - b0 e0),  C = (1, 0),  D = b0.

Its state is s = (z1, z2 + pivot z1) in terms of scipy's.
"""
