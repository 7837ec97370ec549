"""Linear prediction by Burg's method (1975), which is behind `lpc`."""
