"""A running median: a fixed network of comparisons, where the window is small enough.

It is behind `hpss`, `signal.medfilt` and the onset envelope of `beat_track`.
"""
