"""The sum of each frame's samples or squares, without cutting the frames out.

A frame is a run of pieces whose sums neighbouring frames share. A running total would be cheaper,
but would lose quiet frames after loud ones.
"""
