"""Non-negative least squares, by projected steps with momentum (Beck and Teboulle, 2009).

It is behind `mel_to_stft`. Each round is x = max(z + steps A' (b - A z), 0), from z = x + momentum
(x - the x before). The entries of A are not negative, so that steps of 1 / (A' A 1) cannot
overshoot.
"""
