"""A weighted sum of the sines of the multiples of a phase, which is behind `synth`.

Wave k, from 1, is sin(2 pi k turns), or its derivative of some `order` in the phase; and it is zero
wherever k |hz| is not below `nyquist`. One kernel sums the waves, weighted by their amplitudes. Its
transpose multiplies each wave by one signal. The derivatives of both are made of the two.
"""
