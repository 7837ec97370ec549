"""The likeliest path through the states of a hidden Markov model (Viterbi, 1967).

States are `layers` of `bins`, and a step reaches only a band of bins, in any layer. For `pyin` the
layers are voiced and unvoiced pitches. `sequence.viterbi` has one layer and a band that covers it,
and `sequence.forced_align` one in which a step goes up by two bins at most.
"""
