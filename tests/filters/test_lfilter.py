import jax
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp

FILTERS = {
    "gain": ([3.0], [2.0]),
    "one pole": ([1.0], [2.0, -1.0]),
    "biquad": ss.butter(2, 0.3),
    "fir": (ss.firwin(41, 0.3), [0.5]),
    "long fir": (noise(1100, dtype=float), [1.0]),
    "odd order": ss.cheby1(5, 1, 0.3),
    "band": ss.ellip(4, 1, 50, [0.2, 0.5], "band"),
    "delayed": ([0, 0, 0, 1.0, 0.5], ss.butter(3, 0.4)[1]),
    "cancelling": (ss.butter(4, 0.4)[1],) * 2,
    "zero": ([0.0, 0.0], ss.butter(3, 0.4)[1]),
    "tiny first tap": ([1e-19, 1.0, 0.3, 0.2], ss.butter(3, 0.4)[1]),
    "long numerator": (ss.firwin(40, 0.3), ss.butter(3, 0.4)[1]),
    "comb": ([1.0], [1.0, *[0.0] * 99, -0.7]),
}


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.usefixtures("x64")
def test_outputs_and_states_are_scipys(name, traced, path):
    b, a = map(np.asarray, FILTERS[name])
    clips = [noise(n, seed=n, dtype=float) for n in (1500, 70, 2, 0)]
    zi = noise(len(clips), max(len(b), len(a)) - 1, dtype=float)

    def both(b, a, batch, zi, clip):
        return dsp.lfilter(b, a, batch, zi=zi), dsp.lfilter(b, a, clip)

    run = jax.jit(both) if traced else both
    (y, zf), alone = run(b, a, dsp.Padded(*nan_padded(clips, 1501)), zi, clips[0])
    for i, actual in enumerate(y.unpad()[:-1]):
        expected, state = ss.lfilter(b, a, clips[i], zi=zi[i])
        assert_close(actual, expected, 1e-9)
        np.testing.assert_allclose(zf[i], state, atol=1e-9 * max(1, np.abs(expected).max()))
    np.testing.assert_array_equal(zf[-1], zi[-1])
    assert_close(alone, ss.lfilter(b, a, clips[0]), 1e-9)


@pytest.mark.parametrize("name", ["biquad", "fir", "odd order", "comb"])
@pytest.mark.parametrize("shape", [(0, 5), (2, 0)])
def test_states_of_empty_batches_and_chunks(name, shape, path):
    b, a = FILTERS[name]
    zi = noise(shape[0], max(len(b), len(a)) - 1)
    y, zf = dsp.lfilter(b, a, np.zeros(shape), zi=zi)
    assert y.shape == shape
    np.testing.assert_array_equal(zf, zi)


def test_nothing_is_clipped(path):
    assert dsp.lfilter([1], [1, -0.5], np.ones(4)).tolist() == [1, 1.5, 1.75, 1.875]


def test_a_filter_that_float32_would_make_unstable(path):
    b, a = ss.butter(5, 48, "high", fs=16000)
    x = noise(16000)
    assert error_db(dsp.lfilter(b, a, x), ss.lfilter(b, a, x)) < -100
    zi = 3 * ss.lfilter_zi(b, a)
    assert error_db(dsp.lfilter(b, a, x, zi=zi)[0], ss.lfilter(b, a, x, zi=zi)[0]) < -100


def test_a_filter_that_float64_cannot_hold_warns():
    with pytest.warns(UserWarning, match="use sosfilt"):
        dsp.lfilter(*ss.butter(5, [49, 51], "band", fs=44000), np.full(100, 0.5))


def test_each_example_may_have_its_own_filter(path):
    b, a = map(np.stack, zip(ss.butter(4, 0.2), ss.butter(4, 0.7, "high"), strict=True))
    x = noise(2, 500)
    for y in (dsp.lfilter(b, a, x), jax.vmap(dsp.lfilter)(b, a, x), dsp.lfilter(b, a, x[1])):
        assert_close(y[1], ss.lfilter(b[1], a[1], x[1]), 1e-4)


@pytest.mark.parametrize("name", ["one pole", "fir", "delayed"])
@pytest.mark.usefixtures("x64")
def test_derivatives(name, path, check_derivatives):
    b, a = map(np.asarray, FILTERS[name])
    args = b, a, noise(2, 150, dtype=float), noise(2, max(len(b), len(a)) - 1, dtype=float)
    check_derivatives(
        lambda b, a, x, zi: dsp.lfilter(b, a, x, zi=zi), args, every_mode=path == "native"
    )


@pytest.mark.parametrize(
    ("b", "a", "zi", "message"),
    [
        ([], [1], None, "b must have at least one"),
        ([1], [0, 1], None, r"a\[..., 0\] must be other than 0"),
        (["1"], [1], None, "b must be an array of numbers"),
        ([1], [1, 0.5], np.zeros(2), r"zi must have shape \(3, 1\), got \(2,\)"),
    ],
)
def test_bad_arguments(b, a, zi, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dsp.lfilter(b, a, noise(3, 10), zi=zi)
