"""The STFT through filters, and then `logarithm`. On CUDA the two are one kernel."""
