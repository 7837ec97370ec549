"""Solves (W + lamb D'D) x = b, where W is diagonal and D takes differences of some order.

It is behind `signal.whittaker_henderson`. Those equations lose every digit as `lamb` grows, so it
is solved as a Kalman smoother (Weinert, 2007). The state s[n] is x[n] and its differences below
that order, and s[n + 1] = F s[n] + e u[n], where u = D x and e picks the last of them.

Backwards, the cost of all samples from n on is s' J[n] s - 2 h[n]' s. With g = J[n + 1] e, the best
u[n] is (e' h[n + 1] - g' F s[n]) / (lamb + e' g). Forwards, that gives each state from the first.
"""
