"""Zero mean and unit variance along time, for `cmvn`. XLA fuses it by itself, and NumPy has C++."""
