"""The best chain of beats, by dynamic programming (Ellis, 2007).

It is behind `beat_track`. xla_ffi/ops/beats/cpu.cc has the formula.
"""
