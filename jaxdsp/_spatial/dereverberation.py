"""Weighted prediction error."""

from jaxdsp._boundary import Kind, Track, replayable, run, with_rank
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.safe_math import inverse_level, maximum_or_nan, peak_or_nan
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.prediction.op import MAX_DELAY, MAX_UNKNOWNS, prediction_errors
from jaxdsp._spatial.spectra import as_spectra

# The least power that a frame is taken to have, as a share of the clip's greatest.
_FLOOR = 1e-10


@replayable
def wpe(X: Kind | ArrayLike, *, taps: int = 10, delay: int = 3, iterations: int = 3) -> Kind:
    """Removes late reverberation, which is what earlier frames of all microphones can predict.

    The values are nara_wpe's. A clip of at most `delay + taps * mics` frames could be predicted
    exactly, speech and all, so it comes back unchanged.

    Args:
        X: Shape `(..., mics, bins, frames)`. One microphone is enough, and more do better.
        taps: How many frames of each microphone the prediction uses.
        delay: How many frames back the latest of those is. The sound within that time is kept.
        iterations: How often the speech's power and the predictor are estimated in turn.

    Returns:
        The shape of `X`.

    See Also:
        `mvdr`, which often follows, removes noise.

    References:
        T. Nakatani and others, "Speech dereverberation based on variance-normalized delayed linear
        prediction", 2010.

    Example:
        >>> X = dsp.stft(jax.random.normal(jax.random.key(0), (2, 16000)), 512, 128)
        >>> dsp.spatial.wpe(X).shape
        (2, 257, 126)
    """
    track = as_spectra(X)
    mics = track.data.shape[-3]
    taps = checks.integer(f"taps, with {mics} microphones,", taps, 1, MAX_UNKNOWNS // mics)
    delay = checks.integer("delay", delay, 1, MAX_DELAY)
    rounds = checks.integer("iterations", iterations, 1, 100)
    return run(_wpe, track, taps=taps, delay=delay, iterations=rounds)


def _wpe(Y: Track, *, taps: int, delay: int, iterations: int) -> Track:
    xp, runtime, spectra = Y.xp, Y.runtime, Y.fill_padding()
    level = peak_or_nan(_size(runtime.stop_gradient(spectra), runtime=runtime), (-3, -2, -1))
    gain = inverse_level(level)
    long_enough = with_rank(Y.lengths > delay + taps * spectra.shape[-3], spectra.ndim - 1)

    def improve(X: Array, _: object) -> Array:
        power = _power(X, gain, runtime=runtime).sum(-3)
        floor = _FLOOR * peak_or_nan(power, (-2, -1))
        floor = xp.where(floor == 0, 1, floor)
        # Only the weights' ratios matter. With weights of zero, the predictor is zero too.
        weights = xp.where(long_enough, floor, 0) / maximum_or_nan(power, floor)
        return prediction_errors(Y, weights, taps=taps, delay=delay).data

    return Y.with_data(runtime.for_each(range(iterations), improve, spectra), zeroed=True)


@Elementwise
def _size(z: Array) -> Array:
    return namespace(z).abs(z.real) + namespace(z).abs(z.imag)


@Elementwise
def _power(z: Array, gain: Array) -> Array:
    return (z.real * gain) ** 2 + (z.imag * gain) ** 2
