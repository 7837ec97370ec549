"""The part of a source's `repr` by which Grain knows it again when it restores a checkpoint."""

import hashlib


def digest(value: object) -> str:
    """A short name for plain values. Checkpoints hold it, and changing it needs an upgrade step."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
