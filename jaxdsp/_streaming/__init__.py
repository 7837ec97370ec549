"""Chunk-by-chunk forms of the offline functions."""
