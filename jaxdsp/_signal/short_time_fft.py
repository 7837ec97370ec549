"""`ShortTimeFFT`. Importing this imports `scipy.signal`, which takes a second."""

import dataclasses
from typing import Any, Literal

import numpy as np

from jaxdsp._boundary import Signal, SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, in_precision_of, is_complex
from jaxdsp._core.lazy import scipy
from jaxdsp._framing.extension import PadMode, extrapolate
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.elementwise.op import apply_weights
from jaxdsp._ops.fft.reference import bin_multiplicity
from jaxdsp._ops.swap_axes.op import move_callers_axis
from jaxdsp._signal.arguments import DOUBLE, with_time_last
from jaxdsp._signal.time_frequency import frames_last, overlap_add_spectra
from jaxdsp._spectral.segments import Detrend, Segments, checked_detrend, segment_spectra

Padding = Literal["zeros", "edge", "even", "odd"]
_MODES: dict[Padding, PadMode] = {
    "zeros": "constant",
    "edge": "edge",
    "even": "reflect",
    "odd": "constant",
}


class ShortTimeFFT(scipy.signal.ShortTimeFFT):
    """scipy's class, with jaxdsp's transforms.

    The constructors, windows, scalings and borders are inherited, so the window is concrete. The
    methods that take signals work under `jit`, `vmap` and `grad`. A `Padded` takes no `p1`.

    Example:
        >>> transform = dsp.signal.ShortTimeFFT.from_window("hann", 100, 16, 12)
        >>> S = jax.jit(transform.stft)(jnp.arange(64.0))
        >>> S.shape, round(float(transform.istft(S)[20]), 3)
        ((9, 19), 20.0)
    """

    @answers_in_kind
    def stft(
        self,
        x: SignalKind | ArrayLike,
        p0: int | None = None,
        p1: int | None = None,
        *,
        k_offset: int = 0,
        padding: Padding = "zeros",
        axis: int = -1,
    ) -> SignalKind:
        """The short-time Fourier transform.

        Args:
            x: The signal.
            p0: The first slice; by default `p_min`.
            p1: The slice after the last; by default `p_max`. For a `Padded` it must be None.
            k_offset: The sample of `x` that lies at time 0.
            padding: How the ends are extended: "zeros", "edge", "even" or "odd".
            axis: The axis of time. For a `Padded` it must be the last.

        Returns:
            Frequency along `axis`, and slices last.

        See Also:
            `istft` is the inverse.

        Example:
            >>> transform = dsp.signal.ShortTimeFFT(np.ones(4), hop=2, fs=1)
            >>> transform.stft(jnp.ones(8))[0].real
            Array([2., 4., 4., 4., 2.], dtype=float32)
        """
        return self._analyse(x, None, None, (p0, p1, k_offset, padding), axis, None)

    @answers_in_kind
    def stft_detrend(
        self,
        x: SignalKind | ArrayLike,
        detr: Detrend,
        p0: int | None = None,
        p1: int | None = None,
        *,
        k_offset: int = 0,
        padding: Padding = "zeros",
        axis: int = -1,
    ) -> SignalKind:
        """`stft`, with each slice's trend removed first.

        Args:
            x: The signal.
            detr: What to take out of each slice: "constant", "linear" or None; or a function.
            p0: The first slice; by default `p_min`.
            p1: The slice after the last; by default `p_max`. For a `Padded` it must be None.
            k_offset: The sample of `x` that lies at time 0.
            padding: How the ends are extended: "zeros", "edge", "even" or "odd".
            axis: The axis of time. For a `Padded` it must be the last.

        Returns:
            Frequency along `axis`, and slices last.

        See Also:
            `spectrogram` gives its squared magnitude.

        Example:
            >>> transform = dsp.signal.ShortTimeFFT(np.ones(4), hop=2, fs=1)
            >>> abs(transform.stft_detrend(jnp.ones(8), "constant")[0])
            Array([0., 0., 0., 0., 0.], dtype=float32)
        """
        return self._analyse(x, None, detr, (p0, p1, k_offset, padding), axis, None)

    @answers_in_kind
    def spectrogram(
        self,
        x: SignalKind | ArrayLike,
        y: Signal | None = None,
        detr: Detrend = None,
        *,
        p0: int | None = None,
        p1: int | None = None,
        k_offset: int = 0,
        padding: Padding = "zeros",
        axis: int = -1,
    ) -> SignalKind:
        """The squared magnitude of `stft_detrend`, or its product with the conjugate of `y`'s.

        Args:
            x: The signal.
            y: A second signal, for a cross spectrogram.
            detr: What to take out of each slice: "constant", "linear" or None; or a function.
            p0: The first slice; by default `p_min`.
            p1: The slice after the last; by default `p_max`. For a `Padded` it must be None.
            k_offset: The sample of `x` that lies at time 0.
            padding: How the ends are extended: "zeros", "edge", "even" or "odd".
            axis: The axis of time. For a `Padded` it must be the last.

        Returns:
            Frequency along `axis`, and slices last.

        See Also:
            `stft_detrend` keeps the phase.

        Example:
            >>> transform = dsp.signal.ShortTimeFFT(np.ones(4), hop=2, fs=1)
            >>> transform.spectrogram(jnp.ones(8))[0]
            Array([ 4., 16., 16., 16.,  4.], dtype=float32)
        """
        return self._analyse(
            x, y, detr, (p0, p1, k_offset, padding), axis, 2.0 if y is None else None
        )

    @answers_in_kind
    def istft(
        self,
        S: SignalKind | ArrayLike,
        k0: int = 0,
        k1: int | None = None,
        *,
        f_axis: int = -2,
        t_axis: int = -1,
    ) -> SignalKind:
        """The inverse of `stft`.

        Args:
            S: Complex spectra, whose slices start at `p_min`.
            k0: The first sample to give.
            k1: The sample after the last; by default as far as the slices reach.
            f_axis: The axis of the frequencies.
            t_axis: The axis of the slices.

        Returns:
            The signal, with time in place of those two axes.

        See Also:
            `stft`.

        Example:
            >>> transform = dsp.signal.ShortTimeFFT(np.ones(4), hop=2, fs=1)
            >>> transform.istft(transform.stft(jnp.arange(1.0, 7)), k1=6).round()
            Array([1., 2., 3., 4., 5., 6.], dtype=float32)
        """
        track, frames, bins = frames_last(S, "S", ("f_axis", f_axis), ("t_axis", t_axis), DOUBLE)
        shortest = self.m_num - self.m_num_mid
        if (shape := track.data.shape[-2:])[0] != self.f_pts or shape[1] < self.p_num(shortest):
            raise ValueError(
                f"S must have {self.f_pts} bins and at least {self.p_num(shortest)} slices, "
                f"got {shape}"
            )
        framing = Framing(self.m_num, self.hop, -self.k_min)
        end = framing.span(track.size)
        k0 = checks.integer("k0", k0, self.k_min, end - shortest)
        size = None if k1 is None else checks.integer("k1", k1, k0 + shortest, end) - k0
        framing = dataclasses.replace(framing, left=k0 - self.k_min)
        segments = Segments(
            in_precision_of(self.dual_win, track.dtype), framing, self.mfft, None, self.onesided_fft
        )
        factors = self._factors(-1.0, track)
        y = run(
            _synthesise, track, segments, factors, size=size, centred=self.fft_mode == "centered"
        )
        last = track.data.ndim - 2
        return move_callers_axis(y, last, bins if bins <= last else frames, track.runtime)

    def _analyse(
        self, x: Any, y: Any, detr: Any, slices: tuple[Any, ...], axis: int, power: float | None
    ) -> Any:
        signal = with_time_last(x, axis, DOUBLE, complex_ok=not self.onesided_fft)
        track, other = signal.track, None
        if y is not None:
            other = with_time_last(
                y, axis, DOUBLE, name="y", beside=track, complex_ok=not self.onesided_fft
            ).track
            checks.fits("y", other.data.shape, track.data.shape)
            checks.integer("the length of y", other.size, track.size, track.size)
        window = in_precision_of(self.win.conj(), track.dtype)
        framing = self._framing(track, *slices)
        segments = Segments(
            window, framing, self.mfft, checked_detrend("detr", detr), self.onesided_fft
        )
        factors = self._factors(1.0, track, turned=power is None and y is None)
        layout = {"odd": slices[-1] == "odd", "centred": self.fft_mode == "centered"}
        return signal.move_back(
            run(_analysis, track, other, segments, factors, power=power, **layout)
        )

    def _framing(
        self, x: Track, p0: int | None, p1: int | None, k_offset: int, padding: Padding
    ) -> Framing:
        size, middle, hop = self.m_num, self.m_num_mid, self.hop
        checks.integer("the length of x", x.size, size - middle)
        if x.is_padded and p1 is not None:
            raise ValueError(f"p1 must be None for a Padded, got {p1}")
        first, stop = self.p_range(x.size, p0, p1)
        left = middle - first * hop - checks.integer("k_offset", k_offset, -(2**30), 2**30)
        # The last slice is the last whose window is other than zero within the signal.
        beyond = (
            max(middle - int(np.argmax(self.win != 0)) - 1, 0)
            if x.is_padded
            else (stop - 1) * hop - x.size
        )
        mode = _MODES[checks.choice("padding", padding, Padding)]
        return Framing(
            int(size), int(hop), int(left), int(beyond - first * hop + size - left), mode
        )

    def _factors(self, exponent: float, x: Track, turned: bool = True) -> Array | None:
        """What each bin is multiplied by, if anything, for the phase shift and "onesided2X"."""
        n, factors = self.mfft, np.ones(self.f_pts)
        if self.fft_mode == "onesided2X":
            factors = bin_multiplicity(n, factors.dtype) ** (
                exponent * (0.5 if self.scaling == "psd" else 1)
            )
        if turned and self.phase_shift is not None:
            shift = (self.phase_shift + self.m_num_mid) % self.m_num
            turns = np.arange(self.f_pts) * shift % n
            factors = (
                factors * np.exp(2j * np.pi * exponent * turns / n)
                if (2 * turns % n).any()
                else factors * (1 - 2 * (turns > 0))
            )
        return None if (factors == 1).all() else in_precision_of(factors[:, None], x.dtype)


def _multiply_bins(S: Track, factors: Array | None) -> Track:
    if factors is None:
        return S
    if is_complex(factors):
        return S.with_data(S.data * factors)
    return S.with_data(apply_weights(S.data, factors, runtime=S.runtime))


def _analysis(
    x: Track,
    y: Track | None,
    segments: Segments,
    factors: Array | None,
    *,
    power: float | None,
    odd: bool,
    centred: bool,
) -> Track:
    def transform(v: Track) -> Track:
        if not odd:
            return segment_spectra(v, segments, power)
        f = segments.framing
        before, after = max(f.left, 0), max(f.right, 0)
        inner = Framing(f.size, f.hop, f.left - before, f.right - after)
        extended = extrapolate(v, before, after, "antireflect")
        return segment_spectra(extended, dataclasses.replace(segments, framing=inner), power)

    S = transform(x)
    if y is not None:
        S = S.with_data(S.data * transform(y).data.conj())
    S = _multiply_bins(
        S, factors if factors is None or (power is None and y is None) else factors**2
    )
    return S.with_data(S.xp.fft.fftshift(S.data, -2)) if centred else S


def _synthesise(
    S: Track, segments: Segments, factors: Array | None, *, size: int | None, centred: bool
) -> Track:
    S = _multiply_bins(S.with_data(S.xp.fft.ifftshift(S.data, -2)) if centred else S, factors)
    if size is None:
        size = segments.framing.span(S.size)
        lengths = segments.framing.span(S.xp.asarray(S.lengths))
    else:
        lengths = S.xp.full_like(S.lengths, size)
    return S.with_data(overlap_add_spectra(S, segments, size, lengths), lengths)
