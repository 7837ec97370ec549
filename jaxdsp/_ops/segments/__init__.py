"""How well two sets of envelopes correlate within each run of 30 frames, as STOI defines it."""
