"""Tells quickly whether a FLAC may be several files joined end to end.

A decoder seeks by the numbers that frames carry, and those start again in each file. Searching all
of a long file for another's start would cost far more than a seek, so its frames are sampled first.
The layout of a frame is in RFC 9639, section 9.1.
"""

import functools
import re
from collections.abc import Iterator

from jaxdsp._io.source import Source

START = rb"fLaC[\0\x80]\0\0\x22"
_SYNC = re.compile(rb"\xff[\xf8\xf9][\x10-\xff][\0-\xaf]")
# Bytes that are sure to hold the start of a frame, if the header does not say how large those are.
_USUAL_REACH = 2**15
# Where the file is probed, as fractions of its size. They are uneven, so that a file joined from
# equal parts cannot show rising frame numbers at all of them.
_PLACES = sorted(i * (5**0.5 - 1) / 2 % 1 for i in range(1, 6))


def may_be_joined(source: Source, start: int) -> bool:
    """False if the frames after `start` are numbered in order, up to the length that it claims."""
    info = source.read_at(start + 8, 18)
    block, claimed = int.from_bytes(info[2:4]), int.from_bytes(info[13:18]) % 2**36
    reach = min(int.from_bytes(info[7:10]) + 16, 2**20) if any(info[7:10]) else _USUAL_REACH
    room = source.size - start - reach
    if room < len(_PLACES) * reach:
        return True
    probes = (source.read_at(start + int(share * room), reach) for share in _PLACES)
    samples = [next(_first_samples(data, block), -1) for data in probes]
    *_, last = -1, *_first_samples(source.read_at(start + room, reach), block)
    in_order = samples[0] >= 0 and [*samples, last] == sorted([*samples, last])
    return not (in_order and last < claimed <= last + block)


def _first_samples(data: bytes, block: int) -> Iterator[int]:
    """The number of the first sample of each frame that starts in these bytes."""
    for match in _SYNC.finditer(data):
        header = data[match.start() : match.start() + 16].ljust(16, b"\0")
        # The number is coded as UTF-8 codes a character.
        ones = 8 - (header[4] ^ 0xFF).bit_length()
        end, number = 4 + max(ones, 1), header[4] & 0x7F >> ones
        for byte in header[5:end]:
            number = number << 6 | byte & 0x3F
        end += {6: 1, 7: 2}.get(header[2] >> 4, 0) + {12: 1, 13: 2, 14: 2}.get(header[2] & 15, 0)
        if ones not in (1, 8) and _crc8(header[:end]) == header[end]:
            yield number if header[1] & 1 else number * block


def _crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc = _crc8_of_byte(crc ^ byte)
    return crc


@functools.cache
def _crc8_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = (crc << 1 ^ 0x107) if crc & 0x80 else crc << 1
    return crc
