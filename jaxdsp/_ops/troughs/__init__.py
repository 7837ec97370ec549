"""YIN's troughs, and the probability that pYIN gives each pitch.

xla_ffi/ops/troughs/cpu.cc has the formula.
"""
