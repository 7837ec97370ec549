"""Audio in, audio out: changes of speed and pitch, separation, trimming and companding."""
