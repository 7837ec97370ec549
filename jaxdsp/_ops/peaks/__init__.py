"""The searches behind `find_peaks` and `onset_detect`. They give int32 positions.

A list of peaks is a `Track` with a length for each row.
"""
