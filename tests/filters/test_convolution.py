import chex
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, nan_padded, noise

import jaxdsp as dsp

MODES, METHODS = ["full", "same", "valid"], ["direct", "fft", "overlap-add"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("method", METHODS)
def test_leading_axes_broadcast_in_every_mode(mode, method, path):
    for samples, taps in ((3000, 40), (7, 100), (1, 1)):
        x, h = noise(2, 1, samples), noise(3, taps, seed=1)
        expected = [[ss.convolve(a[0], b, mode) for b in h] for a in x]
        assert_close(dsp.convolve(x, h, mode, method), expected)


@pytest.mark.parametrize("mode", MODES)
def test_both_arguments_may_be_padded(mode):
    xs, hs = [noise(n) for n in (50, 4, 31)], [noise(n, seed=1) for n in (6, 21, 1)]
    result = dsp.correlate(dsp.Padded(*nan_padded(xs, 50)), dsp.Padded(*nan_padded(hs, 22)), mode)
    for actual, x, h in zip(result.unpad(), xs, hs, strict=True):
        assert_close(actual, ss.correlate(x, h, mode))


def test_a_long_response():
    x, h = noise(200_000), noise(44100, seed=1)
    for method in ("fft", "overlap-add"):
        assert_close(dsp.convolve(x, h, method=method), ss.fftconvolve(x.astype(float), h))


@pytest.mark.parametrize("method", METHODS)
def test_a_nan_stays_in_its_row(method, path):
    x = np.ones((2, 1000))
    x[0, 100] = np.nan
    y = np.asarray(dsp.convolve(x, np.full(5, 0.2), "same", method))
    assert np.isfinite(y[1]).all()
    assert method != "direct" or np.flatnonzero(np.isnan(y[0])).tolist() == [98, 99, 100, 101, 102]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.usefixtures("x64")
def test_derivatives_in_both_arguments(method, check_derivatives):
    args = noise(2, 600, dtype=float), noise(20, seed=1, dtype=float)
    check_derivatives(lambda x, h: dsp.convolve(x, h, "same", method), args, every_mode=True)


@pytest.mark.parametrize(
    ("channels", "stride", "padding", "ends"),
    [(1, 1, "valid", (0, 0)), (1, 1, "same", (1, 2)), (3, 2, "causal", (3, 0)), (2, 3, 5, (5, 5))],
)
def test_conv1d(channels, stride, padding, ends, path):
    x, kernels = noise(channels, 50), noise(5, channels, 4, seed=1)
    expected = [ss.correlate(np.pad(x, [(0, 0), ends]), k, "valid")[0, ::stride] for k in kernels]
    assert_close(dsp.conv1d(x, kernels, stride=stride, padding=padding), expected)


@pytest.mark.parametrize(("groups", "dilation", "stride"), [(1, 3, 1), (2, 1, 2), (6, 40, 3)])
def test_conv1d_in_groups_and_dilated(groups, dilation, stride, path):
    x, kernels = noise(6, 200) + 1j * noise(6, 200, seed=2), noise(12, 6 // groups, 4, seed=1)
    spread = np.kron(kernels, np.eye(dilation)[0])[..., : 3 * dilation + 1]
    runs = np.pad(x, [(0, 0), (3 * dilation, 0)]).reshape(groups, 6 // groups, -1)
    expected = [ss.correlate(runs[i * groups // 12], k, "valid")[0] for i, k in enumerate(spread)]
    y = dsp.conv1d(x, kernels, stride=stride, padding="causal", dilation=dilation, groups=groups)
    assert_close(y, np.array(expected)[:, ::stride])
    with pytest.raises(ValueError, match="groups must divide the 6 channels, got 4"):
        dsp.conv1d(x, kernels, groups=4)
    with pytest.raises(ValueError, match="groups must divide the 5 outputs, got 2"):
        dsp.conv1d(x, noise(5, 3, 4), groups=2)


def test_bucketed_conv1d_compiles_once():
    kernels = noise(100, 1, 10)
    convolve = dsp.bucketed(chex.assert_max_traces(lambda x, k: dsp.conv1d(x, k), 1))
    with dsp.count_compilations() as compilations:
        for n in range(10000, 10005):
            assert convolve([noise(1, n)] * 10, kernels)[9].shape == (100, n - 9)
    assert compilations.count == 1
