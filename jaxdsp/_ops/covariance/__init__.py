"""For each frequency, the weighted sum over time of the products of two microphones' spectra."""
