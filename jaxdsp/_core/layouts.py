"""The names of loudspeakers, which are FFmpeg's: F is front, B back, S side and T top."""

# In the order of the bits of a WAV's channel mask.
WAV_ORDER = (
    *("FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR"),
    *("TC", "TFL", "TFC", "TFR", "TBL", "TBC", "TBR"),
    # These channels have no bit in that mask.
    *("DL", "DR", "WL", "WR", "SDL", "SDR", "LFE2", "TSL", "TSR", "BFC", "BFL", "BFR"),
    *("SSL", "SSR", "TTL", "TTR", "BIL", "BIR"),
)
