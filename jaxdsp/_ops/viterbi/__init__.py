"""The likeliest path through pitches that are each voiced or unvoiced (Viterbi, 1967).

It is behind `pyin`.
"""
