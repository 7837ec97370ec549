"""The STFT through filters, and then `logarithm`. In C++ the two are one kernel."""
