"""Waveforms and spectrograms."""

from typing import Any, Literal

import numpy as np

from jaxdsp._analysis.cqt import C1
from jaxdsp._boundary import Padded, Signal
from jaxdsp._core import checks
from jaxdsp._core.dtypes import as_array
from jaxdsp._plotting.canvas import Axes, checked_axes
from jaxdsp._spectral.units import hz_to_mel, mel_to_hz

YAxis = Literal["hz", "log", "mel", "note", "chroma", None]

# More steps than this are pooled, which no screen shows and which keeps hours quick to draw.
_MOST_COLUMNS = 4000
_NOTES = ("C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B")


def waveform(x: Signal, sample_rate: float, *, ax: Axes | None = None, **style: Any) -> Axes:
    """Draws one clip against seconds; a long one as the band between its extremes.

    Args:
        x: Shape `(samples,)` or `(channels, samples)`.
        sample_rate: In Hz.
        ax: The matplotlib axes to draw on; by default those of a new figure.
        **style: For matplotlib, such as `color` or `label`.

    Returns:
        The axes.

    See Also:
        `spectrogram` draws features on the same axis of time.

    Example:
        >>> dsp.plot.waveform(np.sin(np.arange(8000)), 16000).get_xlabel()
        'time (s)'
    """
    rows = np.atleast_2d(_clip("x", x, (1, 2), "(samples,) or (channels, samples)"))
    rate, ax = checks.positive("sample_rate", sample_rate), checked_axes(ax)
    starts = _columns(size := rows.shape[-1])
    style = {"alpha": 1 if len(rows) == 1 else 0.6, "linewidth": 0.8, **style}
    for row in rows:
        if size <= _MOST_COLUMNS:
            ax.plot(starts / rate, row, **style)
        else:
            low, high = (pool.reduceat(row, starts) for pool in (np.fmin, np.fmax))
            ax.fill_between(starts / rate, low, high, **{"edgecolor": "face", **style})
    ax.set(xlim=(0, max(size, 1) / rate), xlabel="time (s)", ylabel="amplitude")
    return ax


def spectrogram(
    S: Signal,
    sample_rate: float,
    hop_length: int,
    *,
    y_axis: YAxis = "hz",
    fmin: float | None = None,
    fmax: float | None = None,
    htk: bool = False,
    bins_per_octave: int = 12,
    colorbar: str | None = "dB",
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws one clip's features against seconds, with frame `t` centred on `t * hop_length`.

    Args:
        S: Real values, shape `(bins, frames)`. They are drawn as they are, so convert them with
            `power_to_db` first.
        sample_rate: In Hz.
        hop_length: The step between frames.
        y_axis: What the rows are: "hz" or "log" for an STFT's, on a linear or a logarithmic scale;
            "mel"; "note" for `cqt`'s; "chroma"; or None for their numbers. The first three have
            their coordinates in Hz, so that a pitch track can be drawn over them.
        fmin: The lowest frequency that the features were made with, for "mel" and "note".
        fmax: The highest, for "mel".
        htk: Whether the mel scale is HTK's.
        bins_per_octave: That of the `cqt`, for "note".
        colorbar: The colour bar's label, or None for no bar.
        ax: The matplotlib axes to draw on; by default those of a new figure.
        **style: For matplotlib's `pcolormesh`, such as `cmap` or `vmin`.

    Returns:
        The axes.

    See Also:
        `waveform` draws the signal.

    Example:
        >>> S = dsp.power_to_db(dsp.melspectrogram(np.sin(np.arange(8000)), 16000))
        >>> dsp.plot.spectrogram(S, 16000, 512, y_axis="mel").get_ylabel()
        'frequency (Hz, mel scale)'
    """
    values = _clip("S", S, (2,), "(bins, frames)")
    rate = checks.positive("sample_rate", sample_rate)
    hop = checks.integer("hop_length", hop_length)
    checks.choice("y_axis", y_axis, YAxis)
    low = (C1 if y_axis == "note" else 0) if fmin is None else checks.number("fmin", fmin, 0)
    high = rate / 2 if fmax is None else checks.number("fmax", fmax, low)
    bins, frames = checks.integer("the number of bins", len(values)), values.shape[1]
    ax, edges = checked_axes(ax), np.arange(bins + 1) - 0.5
    if y_axis in ("hz", "log"):
        edges = _hertz_axis(ax, edges * rate / 2 / max(bins - 1, 1), y_axis == "log")
    elif y_axis == "mel":
        edges = _mel_axis(ax, (edges + 1) / (bins + 1), low, high, checks.flag("htk", htk))
    elif y_axis == "note":
        per_octave = checks.integer("bins_per_octave", bins_per_octave)
        edges = _note_axis(
            ax, 12 * (np.log2(checks.positive("fmin", low) / C1) + edges / per_octave)
        )
    elif y_axis == "chroma":
        ax.set(yticks=np.arange(12) * bins / 12, yticklabels=_NOTES, ylabel="pitch class")
    else:
        ax.set_ylabel("bin")
    starts = _columns(frames)
    times = (np.append(starts, frames) - 0.5) * hop / rate
    if frames:
        style = {"cmap": "magma", "rasterized": True, **style}
        mesh = ax.pcolormesh(times, edges, np.fmax.reduceat(values, starts, axis=1), **style)
        if colorbar is not None:
            ax.figure.colorbar(mesh, ax=ax, label=colorbar, pad=0.01)
    ax.set(xlim=(0, max(frames - 0.5, 0.5) * hop / rate), xlabel="time (s)")
    ax.set_ylim(edges[int(y_axis == "log" and bins > 1)], edges[-1])
    return ax


def _clip(name: str, x: Signal, ranks: tuple[int, ...], layout: str) -> np.ndarray:
    if isinstance(x, Padded):
        if np.size(x.lengths) != 1:
            raise ValueError(f"{name} must be one clip, got {np.size(x.lengths)}; use .unpad()")
        (x,) = x.unpad()
    values = np.asarray(as_array(name, x))
    if values.dtype.kind == "c":
        raise TypeError(f"{name} must be real, got {values.dtype}; use amplitude_to_db or abs")
    if values.ndim not in ranks:
        raise ValueError(f"{name} must have shape {layout}, got {values.shape}")
    return values.astype(np.float32, copy=False)


def _columns(size: int) -> np.ndarray:
    return np.arange(0, size, max(-(-size // _MOST_COLUMNS), 1))


def _hertz_axis(ax: Axes, edges: np.ndarray, logarithmic: bool) -> np.ndarray:
    ax.set_ylabel("frequency (Hz)")
    if logarithmic:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
    return edges.clip(edges[1] / 2 if logarithmic else 0, edges[-2] or None)


def _mel_axis(ax: Axes, shares: np.ndarray, low: float, high: float, htk: bool) -> np.ndarray:
    def forward(hz: np.ndarray) -> np.ndarray:
        return hz_to_mel(np.maximum(hz, -350), htk=htk)

    ends = forward(np.array([low, high]))
    ax.set_yscale(
        "function",
        functions=(forward, lambda mel: mel_to_hz(np.minimum(mel, 1e4 if htk else 200), htk=htk)),
    )
    ax.set(yticks=500 * 2 ** np.arange(10), ylabel="frequency (Hz, mel scale)")
    return mel_to_hz(ends[0] + shares * (ends[1] - ends[0]), htk=htk)


def _note_axis(ax: Axes, semitones: np.ndarray) -> np.ndarray:
    """The coordinate is semitones above C1."""
    step = 12 if np.ptp(semitones) > 30 else 3 if np.ptp(semitones) > 12 else 1
    ticks = range(step * int(np.ceil(semitones[0] / step)), int(semitones[-1] // 1) + 1, step)
    ax.set(yticks=ticks, yticklabels=[f"{_NOTES[n % 12]}{1 + n // 12}" for n in ticks])
    ax.set_ylabel("note")
    return semitones
