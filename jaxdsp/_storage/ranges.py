"""Serves a decoder's many small reads with few requests to a store."""

import collections
from collections.abc import Callable

# A store sends about this much in the time that a few requests take to start.
LONG_READ = 2**23
_SHORT_READ = 2**14
# A WAV's length shows in so many places. A FLAC's takes ten or so, and an MP3 is read through.
_MOST_PEEKS = 2
_KEPT_SPANS = 4


class RangeReader:
    """`size` bytes from `start` on, of which `fetch` gives any range.

    A small file is fetched whole once a few looks have not been enough. In a large one, each
    request that follows on from the last is four times as long.
    """

    def __init__(self, fetch: Callable[[int, int], bytes], start: int, size: int) -> None:
        self._fetch, self._start, self._size, self._requests = fetch, start, size, 0
        self._spans: collections.deque[tuple[int, bytes]] = collections.deque(maxlen=_KEPT_SPANS)

    def read_at(self, position: int, count: int) -> bytes:
        """Gives fewer bytes only at the end."""
        if (stop := min(position + count, self._size)) <= position:
            return b""
        for first, data in self._spans:
            if first <= position and stop <= first + len(data):
                break
        else:
            first, last = self._span_for(position, stop)
            data = self._fetch(self._start + first, self._start + min(last, self._size))
            self._spans.appendleft((first, data))
            self._requests += 1
        return data[position - first : stop - first]

    def _span_for(self, position: int, stop: int) -> tuple[int, int]:
        if self._size <= LONG_READ and self._requests >= _MOST_PEEKS:
            return 0, self._size
        first, data = self._spans[0] if self._spans else (0, b"")
        follows_on = first <= position <= first + len(data)
        length = min(max(4 * len(data) * follows_on, _SHORT_READ), LONG_READ)
        return position, max(stop, position + length)
