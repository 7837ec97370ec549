"""The STFT: pad, frame, window and FFT, and optionally a power and a filter bank."""
