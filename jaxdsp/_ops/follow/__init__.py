"""An attack/release follower, which is behind `envelope` and `compressor`.

The follower is y[n] = p y[n-1] + (1 - p) x[n], with p = attack where x[n] > y[n-1] and p = release
elsewhere. Once those decisions are made it is a linear recurrence, which carries its derivatives.
"""
