import chex
import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp import signal

pytestmark = pytest.mark.usefixtures("x64")
SIZE = 400


def bumpy(seed, size=SIZE):
    """Noise, a random walk or a decaying tone; with plateaus and ties, or with a NaN and an inf."""
    x = noise(size, seed=seed, dtype=float)
    x = [x, x.cumsum(), np.sin(np.arange(size)) * 0.99 ** np.arange(size)][seed % 3]
    if seed % 5 == 4 and size > 9:
        x[[5, size // 2]] = np.inf, np.nan
    return x.round(1) if seed % 2 else x


def assert_same(actual, expected):
    chex.assert_trees_all_close(actual, expected, rtol=1e-12, atol=1e-12)
    chex.assert_trees_all_equal_shapes_and_dtypes(actual, expected)


CONDITIONS = [
    {"plateau_size": (1, 2), "threshold": (0, 2), "height": (np.linspace(-9, 0, SIZE), None)},
    {"prominence": 0.15, "width": (None, 30), "rel_height": 0.8},
    {"width": (None, None), "wlen": 21.5, "rel_height": 1.0},
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("conditions", CONDITIONS)
def test_peaks_are_scipys_plain_and_compiled(conditions, path):
    clips = [bumpy(seed) for seed in range(30)]
    found = jax.jit(jax.vmap(lambda x: signal.find_peaks(x, **conditions, size=SIZE)))(
        np.stack(clips)
    )
    for i, x in enumerate(clips):
        expected = scipy.signal.find_peaks(x, **conditions)
        row = jax.tree.map(
            lambda v, i=i: v.unpad()[i], found, is_leaf=lambda v: isinstance(v, dsp.Padded)
        )
        assert_same(row, expected)
        if path == "native" or i == 0:
            assert_same(signal.find_peaks(x, **conditions), expected)


@pytest.mark.optimised
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_level_that_falls_on_a_sample_is_rounded_as_in_scipy(path):
    x = (9 * noise(4000)).round().astype(float)
    peaks = scipy.signal.find_peaks(x)[0]
    found = jax.jit(lambda x: signal.peak_widths(x, peaks, 0.8))(x)
    expected = scipy.signal.peak_widths(x, peaks, 0.8)
    np.testing.assert_array_equal(found[1], expected[1])
    assert_same(found, expected)


@pytest.mark.parametrize("distance", [2, 7.5, 60])
def test_lower_peaks_give_way_in_each_row_of_a_padded(distance, path):
    clips = [bumpy(seed, size) for seed, size in ((0, SIZE), (2, 300), (10, 77), (6, 2), (8, 0))]
    batch = dsp.Padded(*nan_padded(clips, SIZE))
    for wrap in (jax.jit, lambda fn: fn):
        found = wrap(lambda x: signal.find_peaks(x, distance=distance, size=40)[0])(batch)
        assert_same(
            found.unpad(), [scipy.signal.find_peaks(x, distance=distance)[0][:40] for x in clips]
        )


@pytest.mark.native
def test_a_plain_call_settles_ties_as_scipy_does_and_compiles_nothing():
    x = (3 * noise(50_000)).astype(np.int16)
    with dsp.count_compilations() as compilations:
        found = signal.find_peaks(x, distance=9, prominence=2)
    assert compilations.count == 0
    assert_same(found, scipy.signal.find_peaks(x, distance=9, prominence=2))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("wlen", [None, 15])
def test_any_positions_may_be_measured_in_any_order(wlen, path):
    for seed in range(10):
        x, at = bumpy(seed), np.random.default_rng(seed).integers(0, SIZE, 300)
        at = np.sort(at) if seed < 5 else at
        for name in ("peak_prominences", "peak_widths"):
            assert_same(*(getattr(s, name)(x, at, wlen=wlen) for s in (signal, scipy.signal)))


def test_a_width_has_the_gradient_of_its_closed_form():
    # A triangle of height h on a slope of 1 is h wide at half its height.
    def width(h):
        x = jax.numpy.maximum(h - abs(np.arange(41.0) - 20), 0)
        return signal.find_peaks(x, width=0, size=1)[1]["widths"].data[0]

    assert_close(jax.value_and_grad(width)(9.3), (9.3, 1.0), 1e-12)


def test_a_late_peak_keeps_its_width_in_single_precision():
    x = np.zeros(2**23, np.float32)
    x[-5:-2] = 0.3, 1, 0.2
    with jax.enable_x64(False):
        assert_close(signal.peak_widths(x, [len(x) - 4])[0], [0.5 / 0.7 + 0.5 / 0.8], 1e-6)


def test_bad_arguments():
    with pytest.raises(TypeError, match="size must be given under jit"):
        jax.jit(signal.find_peaks)(np.ones(9))
    with pytest.raises(ValueError, match="x must have one axis unless size is given"):
        signal.find_peaks(np.ones((2, 9)))
    with pytest.raises(ValueError, match="each of peaks must be from 0 to 8, got 9"):
        signal.peak_widths(np.ones(9), [9])


@pytest.mark.parametrize("mode", ["clip", "wrap"])
def test_extrema_are_scipys_in_plain_calls_and_under_jit(mode, path):
    x = np.random.default_rng(0).integers(0, 9, (30, 4, 2)).astype(np.float32)
    for comparator, axis, order in (
        (np.greater_equal, 0, 3),
        (np.less, 1, 1),
        (np.less_equal, 1, 9),
    ):
        expected = scipy.signal.argrelextrema(x, comparator, axis, order, mode)

        def find(x, size=None, how=(comparator, axis, order, mode)):
            return signal.argrelextrema(x, *how, size=size)

        np.testing.assert_array_equal(find(x), expected)
        np.testing.assert_array_equal(find(jax.device_put(x)), expected)
        np.testing.assert_array_equal(
            [v.unpad()[0] for v in jax.jit(find, static_argnums=1)(x, 99)], expected
        )
    with pytest.raises(TypeError, match="size must be given under jit"):
        jax.jit(signal.argrelmax)(x)


def test_extrema_of_a_padded_wrap_at_each_rows_end():
    x = dsp.Padded(np.array([[3.0, 1, 2, 9, 9], [1, 2, 1, 0, 4]]), [3, 5])
    np.testing.assert_array_equal(signal.argrelmax(x, -1, mode="wrap"), [[0, 1, 1], [0, 1, 4]])
