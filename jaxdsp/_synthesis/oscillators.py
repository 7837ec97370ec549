"""Sums of sines whose frequencies and amplitudes may change with every sample."""

from jaxdsp._boundary import Kind, Track, as_track, in_common_precision, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._ops.harmonics.op import sum_harmonics
from jaxdsp._ops.phase.op import wrapped_phase

_MOST_HARMONICS = 4096
_LAYOUT = "partials, samples"


@replayable
def oscillators(
    frequencies: Kind | ArrayLike, amplitudes: Kind | ArrayLike, sample_rate: float
) -> Kind:
    """The sum of `amplitudes * sin(phase)` over a bank of oscillators.

    Each phase starts at 0, and is the sum of `2 pi frequency / sample_rate` over the samples
    before. That is kept in double precision, so it does not drift. A partial is silent while it is
    at or above half the sample rate.

    Args:
        frequencies: In Hz, `(..., partials, samples)`.
        amplitudes: The same. Any axis of either may have size 1, for a value that is shared.
        sample_rate: In Hz.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `harmonic` is faster for the multiples of one frequency.

    References:
        R. McAulay and T. Quatieri, "Speech analysis/synthesis based on a sinusoidal
        representation", 1986.

    Example:
        >>> dsp.synth.oscillators(jnp.array([[2.0], [5.0]]), jnp.ones((2, 3)), 8)[1].round(4)
        Array(1., dtype=float32)
    """
    hz = as_track(frequencies, "frequencies", rank=2, layout=_LAYOUT, precise=True)
    hz, gains = _checked_controls("frequencies", hz, amplitudes)
    checks.broadcast(frequencies=hz.data.shape[:-1], amplitudes=gains.data.shape[:-1])
    return run(_oscillators, hz, gains, rate=checks.positive("sample_rate", sample_rate))


@replayable
def harmonic(f0: Kind | ArrayLike, amplitudes: Kind | ArrayLike, sample_rate: float) -> Kind:
    """`oscillators` at 1, 2, 3 and so on times a fundamental.

    Args:
        f0: In Hz, `(..., samples)`.
        amplitudes: Of each harmonic, `(..., partials, samples)`. In either, `samples` may be 1 for
            a value that is held.
        sample_rate: In Hz.

    Returns:
        Shape `(..., samples)`.

    See Also:
        `filtered_noise` gives the breath and the bow, and `jaxdsp.pyin` finds `f0` in a recording.

    References:
        J. Engel, L. Hantrakul, C. Gu and A. Roberts, "DDSP: differentiable digital signal
        processing", 2020.

    Example:
        >>> saw = dsp.synth.harmonic(jnp.full(800, 100.0), 1 / jnp.arange(1, 31)[:, None], 8000)
        >>> (400 / abs(dsp.fft.rfft(saw))[10:50:10]).round()
        Array([1., 2., 3., 4.], dtype=float32)
    """
    hz, gains = _checked_controls("f0", as_track(f0, "f0", precise=True), amplitudes)
    checks.broadcast(f0=hz.data.shape[:-1], amplitudes=gains.data.shape[:-2])
    checks.integer("the number of partials", gains.data.shape[-2], 0, _MOST_HARMONICS)
    return run(_harmonic, hz, gains, rate=checks.positive("sample_rate", sample_rate))


def _checked_controls(name: str, hz: Track, amplitudes: Kind | ArrayLike) -> list[Track]:
    gains = as_track(amplitudes, "amplitudes", beside=hz, rank=2, layout=_LAYOUT)
    if hz.size != gains.size and all(v.size != 1 or v.is_padded for v in (hz, gains)):
        raise ValueError(
            f"amplitudes must have the {hz.size} samples of {name}, or either just one; got shape "
            f"{gains.data.shape}. Stretch controls at a frame rate first, as with jax.image.resize"
        )
    return in_common_precision(hz, gains)


def _sound(hz: Array, amplitudes: Array, rate: float, like: Track) -> Array:
    size = amplitudes.shape[-1] if hz.shape[-1] == 1 else hz.shape[-1]
    hz = like.xp.broadcast_to(hz, (*hz.shape[:-1], size))
    turns = wrapped_phase(hz, rate, like.runtime)
    return sum_harmonics(amplitudes, turns, hz, rate / 2, like.runtime)


def _oscillators(hz: Track, gains: Track, *, rate: float) -> Track:
    # Each partial is a row of its own, with one harmonic.
    partials = _sound(hz.fill_padding(), gains.fill_padding()[..., None, :], rate, hz)
    y = (hz if hz.is_padded else gains).broadcast_with(partials)
    return y.with_data(partials.sum(-2))


def _harmonic(hz: Track, gains: Track, *, rate: float) -> Track:
    y = _sound(hz.fill_padding(), gains.fill_padding(), rate, hz)
    if hz.is_padded:
        return hz.broadcast_with(y)
    return gains.broadcast_with(y[..., None, :]).with_data(y)
