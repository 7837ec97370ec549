"""The distance from each frame of one sequence to each of another, for `sequence.dtw`.

It sums differences. A matrix product would cancel for frames that are alike, which matter most.
"""
