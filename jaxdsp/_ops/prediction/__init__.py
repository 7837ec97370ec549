"""One round of `wpe`: each frame less its weighted least-squares prediction from earlier frames.

Nearby microphones make the normal equations too ill-conditioned for single precision.
"""
