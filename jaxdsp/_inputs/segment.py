"""A stretch of a recording."""

import dataclasses
import os

from jaxdsp._core import checks
from jaxdsp._io.source import Bytes, File
from jaxdsp._storage.credentials import without_credentials


@dataclasses.dataclass(frozen=True, repr=False, slots=True)
class Segment:
    """A stretch of a recording, as an item of an `AudioSource`. Making one reads nothing.

    Args:
        audio: A path, a URL, a file's bytes or a binary file object.
        offset: Seconds to skip.
        duration: The most seconds to read; by default, to the end.

    Example:
        >>> dsp.io.save("talk.flac", np.zeros(48000), 16000)
        >>> dsp.data.AudioSource([dsp.data.Segment("talk.flac", 1, 0.5)], sample_rate=8000).lengths
        array([4000])
    """

    audio: File
    offset: float = 0.0
    duration: float | None = None

    def __post_init__(self) -> None:
        if not is_file(self.audio):
            raise TypeError(f"audio must be a path or a file's bytes, got {self.audio!r:.80}")
        object.__setattr__(self, "offset", checks.number("offset", self.offset, 0, 1e9))
        if self.duration is not None:
            object.__setattr__(self, "duration", checks.number("duration", self.duration, 0, 1e9))

    def __repr__(self) -> str:
        audio = without_credentials(self.audio) if isinstance(self.audio, str) else self.audio
        audio = f"<{len(audio)} bytes>" if isinstance(audio, Bytes) else repr(audio)
        return f"Segment({audio}, offset={self.offset}, duration={self.duration})"


def is_file(item: object) -> bool:
    """Whether `io.load` takes this kind of thing."""
    return isinstance(item, str | os.PathLike | Bytes) or hasattr(item, "read")
