"""The phase vocoder (Flanagan and Golden, 1966; Laroche and Dolson, 1999).

Output t lies `shares[t]` of the way from input `frames[t]` to the next. Its magnitude is
interpolated between those two, and the next output's phase is its own plus their difference.

With locked phases only the peaks of each input frame advance so. Any other bin is turned from its
input phase by as much as the nearest peak is, which keeps the shape of each partial.
"""
