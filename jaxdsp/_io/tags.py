"""Recognises the tags that editors put before, between and after audio."""

from jaxdsp._io.source import Source

TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")


def after_id3(source: Source) -> int:
    """Where a file's own content starts, after any ID3v2 tags."""
    start = 0
    while (head := source.read_at(start, 10)).startswith(b"ID3"):
        start += 10 + sum((byte & 127) << 7 * i for i, byte in enumerate(head[:5:-1]))
    return start
