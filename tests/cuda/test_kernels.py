"""What is particular to the CUDA kernels. Other tests reach them through the mark `cuda`."""

import functools

import jax
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import CASES
from programs import WITH_CUDA
from support import assert_close, error_db, nan_padded, noise, use_backend
from test_contract import transformed

import jaxdsp as dsp

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif("cuda" not in WITH_CUDA, reason="the CUDA kernels are not being tested"),
]


@pytest.fixture(autouse=True)
def _backend():
    use_backend("cuda")


def is_covered(n):
    return (2 * 3 * 5 * 7) ** 12 % n == 0


QUICK = (1, 2, 3, 14, 30, 400, 441, 2187, 3969, 4096)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "n",
    [
        pytest.param(n, marks=() if n in QUICK else pytest.mark.slow)
        for n in filter(is_covered, range(1, 4097))
    ],
)
def test_every_length_of_transform_and_its_adjoint(n, dtype):
    x, tolerance = noise(3 * n, dtype=dtype), 10 * np.finfo(dtype).eps
    real, imag = noise(2, n // 2 + 1, 3, seed=1, dtype=dtype)

    @jax.jit
    def run(x, g):
        y, vjp = jax.vjp(lambda x: dsp.stft(x, n, n, window="boxcar", center=False), x)
        return y, *vjp(g)

    with jax.enable_x64(dtype == np.float64):
        y, pulled = run(x, g := real + 1j * imag)
    assert_close(y, np.fft.rfft(x.reshape(3, n).astype(float)).T, tolerance)
    assert_close(pulled, np.fft.fft(g.T.astype(complex), n).real.ravel(), tolerance)


@pytest.mark.parametrize(
    "name", ["sosfiltfilt", "presets.whisper", "linear_recurrence", "compressor", "resample"]
)
def test_transformations_agree(name):
    case = CASES[name]
    results, gradients = jax.jit(functools.partial(transformed, case))(case.input(2))
    for result in results[1:]:
        assert_close(result, results[0], case.tolerance)
    for gradient in gradients[1:]:
        assert_close(gradient, gradients[0], 100 * case.tolerance)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(
    "name", ["presets.whisper", "presets.kaldi_fbank", "svf", "compressor", "resample"]
)
def test_derivatives_match_finite_differences(name, check_derivatives):
    check_derivatives(CASES[name].fn, [CASES[name].input(dtype=np.float64)])


def test_operands_that_share_every_other_batch_axis():
    bank = np.stack([ss.butter(2, w, output="sos") for w in np.linspace(0.1, 0.8, 8)])
    bank, x = bank.reshape(2, 1, 2, 1, 2, 1, 1, 6), noise(1, 2, 1, 2, 1, 2, 40)
    y = np.asarray(dsp.sosfilt(bank, x))
    for i, j, k, m, n, p in np.ndindex(y.shape[:-1]):
        assert_close(y[i, j, k, m, n, p], ss.sosfilt(bank[i, 0, k, 0, n, 0], x[0, j, 0, m, 0, p]))


@pytest.mark.usefixtures("x64")
def test_a_complex_pole_over_more_spans_than_a_block_has_threads():
    pole, x = 0.99999 * np.exp(0.1j), noise(140_000, dtype=float)
    assert error_db(dsp.linear_recurrence(pole, x), ss.lfilter([1], [1, -pole], x)) < -200


def test_the_steepest_ratio_keeps_its_stop_band():
    x = np.sin(2 * np.pi * 200 / 104000 * np.arange(60_000)).astype(np.float32)
    y = np.asarray(dsp.resample(x, 104000, 8000))[200:-200]
    expected = x[::13][200:-200].astype(float)
    assert error_db(y, expected * (y @ expected) / (expected @ expected)) < -120


def test_each_clip_is_floored_below_its_own_peak():
    clips = [noise(n, seed=n) * np.geomspace(1e-6, gain, n) for n, gain in ((9000, 1), (5000, 99))]
    clips = [clip.astype(np.float32) for clip in clips]
    features = dsp.presets.whisper(dsp.Padded(*nan_padded(clips, 9001)))
    assert not np.asarray(features.data)[~np.asarray(features.mask)].any()
    for rows in features.unpad():
        assert rows.max() - rows.min() == pytest.approx(2, abs=1e-6)
