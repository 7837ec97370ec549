"""A recording's channels: put in the usual order, mixed into one, or one of them chosen."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._core import checks
from jaxdsp._core.layouts import WAV_ORDER
from jaxdsp._io.recording import ENDLESS, ChannelNames, DerivedRecording, Recording

# Formats that may store channels in any order. Decoders give all others in WAV's.
_IN_ANY_ORDER = ("AIFF", "CAF", "MP4")
# A mix has cancelled if it has less than this share of the energy that unrelated channels give.
_CANCELLED = 0.05
# In a long block, those energies are estimated from one frame in so many, which is a prime.
_STRIDE, _LONG = 251, 2**14


def in_wav_order(recording: Recording) -> Recording:
    """The recording, with its channels sorted if it states another order, such as that of film."""
    if recording.channels <= 2 or recording.format not in _IN_ANY_ORDER:
        return recording
    names = recording.stated_layout() or ()
    order = sorted(range(len(names)), key=lambda i: WAV_ORDER.index(names[i]))
    return recording if order == sorted(order) else _ChosenChannels(recording, order)


def select_channels(recording: Recording, mono: bool, channel: int | None) -> Recording:
    """One channel if it is given, or else the mean of all for `mono`, or else the recording."""
    if channel is not None:
        name = f"channel, for {recording.name},"
        return _ChosenChannels(
            recording, [checks.integer(name, channel, 0, recording.channels - 1)]
        )
    return _MonoMix(recording) if mono and recording.channels > 1 else recording


def layout_of(recording: Recording) -> ChannelNames | None:
    """The names of its channels, where they are known."""
    return {1: ("FC",), 2: ("FL", "FR")}.get(recording.channels) or recording.stated_layout()


class _ChosenChannels(DerivedRecording):
    def __init__(self, original: Recording, indices: list[int]) -> None:
        super().__init__(original)
        self._indices, self.channels = indices, len(indices)

    def stated_layout(self) -> ChannelNames | None:
        names = self._original.stated_layout()
        return names and tuple(names[i] for i in self._indices)

    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        return (block[self._indices] for block in self._original.blocks(dtype, first, limit))


class _MonoMix(DerivedRecording):
    def __init__(self, original: Recording) -> None:
        super().__init__(original)
        self.channels = 1

    def stated_layout(self) -> None:
        return None

    def blocks(
        self, dtype: DTypeLike, first: int = 0, limit: int = ENDLESS
    ) -> Iterator[np.ndarray]:
        together = apart = 0.0
        for block in self._original.blocks(dtype, first, limit):
            with np.errstate(all="ignore"):
                total = sum(block[1:], block[0])
                step = _STRIDE if len(total) > _LONG else 1
                together += step * float(np.square(total[::step], dtype=np.float64).sum())
                apart += step * float(np.square(block[:, ::step], dtype=np.float64).sum())
                total /= len(block)
            yield total[None]
        if together < _CANCELLED * apart:
            left = (
                f"{10 * np.log10(apart / together):.0f} dB are lost" if together else "it is silent"
            )
            self.losses.append(
                f"{self.name} has channels that cancel when they are mixed to mono, so {left}; "
                "choose one with channel=0, or --channel 0"
            )
