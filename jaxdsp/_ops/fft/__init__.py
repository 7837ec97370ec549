"""The discrete Fourier transform along the last axis, for `fft`, `hilbert` and convolution."""
