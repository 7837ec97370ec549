"""One signal through many FIR filters, which is behind `wavelets.cwt`.

The C++ runs overlap-save with a filter in each lane, so that all of them share a block's spectrum.
"""
