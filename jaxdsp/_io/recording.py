"""What every decoder gives: an open recording, as blocks of `(channels, frames)`."""

import abc
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._io.source import Source

BLOCK_VALUES = 2**19
ENDLESS = 2**62
# FFmpeg's name for each channel, such as ("FL", "FR", "LFE").
ChannelNames = tuple[str, ...]


class NoAudioError(ValueError):
    """A sound file that has no audio in it, such as a silent video."""


class Recording(abc.ABC):
    """An open audio file, to be read once.

    Attributes:
        format: soundfile's name for the container, or one like it.
        subtype: The same for the encoding.
        expected_frames: The length that the header suggests, if any. It may be far off.
        losses: Grows by a message for each kind of loss that reading has met.
    """

    sample_rate: int
    channels: int
    format: str
    subtype: str
    expected_frames: int | None

    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name
        self.losses: list[str] = []

    @abc.abstractmethod
    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        """Yields the frames from `first` on, `limit` of them at most."""

    @abc.abstractmethod
    def count(self) -> int:
        """How many frames `blocks` would give, found with as little decoding as can be."""

    @abc.abstractmethod
    def stated_layout(self) -> ChannelNames | None:
        """What the file says its channels are, if it does. It may take PyAV's import to find."""

    def whole(self, dtype: DTypeLike, first: int, limit: int) -> np.ndarray:
        """The blocks as one C-contiguous array."""
        return join_blocks(self.blocks(dtype, first, limit), self.channels, dtype)

    def _check_for_joined_file(self, signature: bytes, start: int) -> None:
        """Looks for a second file after one whose format ends where its header says."""
        if self.source.find(signature, start) is not None:
            self.losses.append(
                f"{self.name} has another file joined to its end, which was not read: "
                f"{self.format} files cannot be joined byte by byte, so join their samples instead"
            )


class DerivedRecording(Recording):
    """A recording made from the blocks of another, whose facts it has unless it sets its own."""

    def __init__(self, original: Recording) -> None:
        super().__init__(original.source)
        self._original, self.losses = original, original.losses
        self.expected_frames = original.expected_frames
        self.sample_rate, self.channels = original.sample_rate, original.channels
        self.format, self.subtype = original.format, original.subtype

    def count(self) -> int:
        """That of the original."""
        return self._original.count()

    def stated_layout(self) -> ChannelNames | None:
        """That of the original."""
        return self._original.stated_layout()


def mixed_forms(where: str, here: tuple[int, int], elsewhere: tuple[int, int]) -> ValueError:
    """The error for a file whose channels and rate change."""
    forms = [f"{n} channel{'s' * (n > 1)} at {rate} Hz" for n, rate in (here, elsewhere)]
    return ValueError(
        f"{where} has {forms[0]}, and the rest {forms[1]}, as files joined end to end may; "
        "load them one by one"
    )


def join_blocks(blocks: Iterable[np.ndarray], channels: int, dtype: DTypeLike) -> np.ndarray:
    """Concatenates blocks into a new C-contiguous `(channels, frames)`."""
    parts = list(blocks)
    whole = np.empty((channels, sum(part.shape[1] for part in parts)), dtype)
    return np.concatenate(parts, axis=1, out=whole) if parts else whole


def slice_blocks(blocks: Iterable[np.ndarray], first: int, limit: int) -> Iterator[np.ndarray]:
    """The blocks without their `first` frames, and with no more than `limit`."""
    for block in blocks if limit else ():
        part = block[:, first : first + limit]
        first, limit = max(first - block.shape[1], 0), limit - part.shape[1]
        if part.size:
            yield part
        if not limit:
            return


def regroup_blocks(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The same frames in new arrays of `size`, of which the last may be shorter."""
    held: list[np.ndarray] = []
    room = size
    for block in blocks:
        while block.shape[1] >= room:
            yield join_blocks([*held, block[:, :room]], len(block), block.dtype)
            held, room, block = [], size, block[:, room:]
        held.append(block)
        room -= block.shape[1]
    if room < size:
        yield join_blocks(held, len(held[0]), held[0].dtype)
