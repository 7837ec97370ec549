"""The means of the lowest and of the highest few values in bands of a spectrogram.

They are behind `spectral_contrast`.
"""
