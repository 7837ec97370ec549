"""One level of a discrete wavelet transform: two filters, each read at every second sample."""
