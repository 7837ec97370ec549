"""What the one boundary does for every function: one program, operands, padding and the runtime."""

import ast
import functools
import inspect
import operator
import os
import sys
import warnings

import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
import scipy.signal
from contract_table import CASES
from support import assert_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp._boundary import run

# Their entries in the table do more than call the function.
WRAPPED = ("losses.", "augment.speed", "trim", "lfilter[traced]", "split", "onset_d", "beat_track")
WRAPPED += ("metrics.", "room.rt60", "sequence.dtw[path]", "spatial.gcc_phat", "spatial.mvdr")
WRAPPED += tuple(f"signal.{name}" for name in ("csd", "coherence", "lomb", "find_peaks", "peak_"))


@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith(WRAPPED)])
def test_a_call_is_one_program(name):
    x = CASES[name].input()
    for signal in (x, dsp.Padded(x, 17)):
        steps = jax.make_jaxpr(CASES[name].fn)(signal).eqns
        # Others make a key for the table's entry, or find that there is a caller's `jit`.
        working = [
            s for s in steps if any(v.aval.shape for v in s.outvars) or s.params.get("jaxpr")
        ]
        assert [step.primitive.name for step in working] == ["jit"]


def test_no_private_code_calls_a_public_array_function():
    public = {operator.attrgetter(name.partition("[")[0])(dsp) for name in CASES}
    modules = [module for name, module in sys.modules.items() if name.startswith("jaxdsp.")]
    # The work of `jaxdsp check` is written as a user would write it.
    modules = [module for module in modules if module.__name__ != "jaxdsp._cli.check_work"]
    calls = [
        (module, ast.unparse(node.func))
        for module in modules
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.Call)
    ]

    def called(module, path):
        return functools.reduce(lambda v, name: getattr(v, name, None), path.split("."), module)

    assert any(called(*call) is run for call in calls)
    assert not [call for call in calls if any(called(*call) is fn for fn in public)]


KEY = jax.random.key(0)
# Functions of a signal, and of a number between 1 and 2 that sets no shape.
OF_A_NUMBER = {
    "top_db": lambda x, v: dsp.power_to_db(x**2, top_db=10 * v),
    "amin": lambda x, v: dsp.amplitude_to_db(x, amin=0.1 * v, ref=v),
    "mfcc": lambda x, v: dsp.mfcc(x, 8000 * v, 64, n_mels=8, n_mfcc=4, top_db=9 * v, lifter=v),
    "trim": lambda x, v: dsp.trim(x, top_db=v, ref=v, frame_length=8, hop_length=4).lengths,
    "snr_db": lambda x, v: dsp.augment.add_noise(KEY, x, 10 * v),
    "gain_db": lambda x, v: dsp.augment.gain(KEY, x, (v, 2 * v), p=1 - v / 1000),
    "drr_db": lambda x, v: dsp.augment.reverb(KEY, x, 200, drr_db=v),
    "equalize": lambda x, v: dsp.augment.equalize(KEY, x, 8000, v, Q=v, fmin=50 * v),
    "fill": lambda x, v: dsp.augment.spec_augment(KEY, x, fill=v, time_fraction=v / 4),
    "dither": lambda x, v: dsp.presets.kaldi_fbank(x, dither=v, key=KEY, input_scale=v),
    "preemphasis": lambda x, v: dsp.presets.nemo(x, preemphasis=v / 2),
    "roll_percent": lambda x, v: dsp.spectral_rolloff(x, 100 * v, 32, roll_percent=v / 2),
    "threshold": lambda x, v: dsp.zero_crossing_rate(x, 40, 16, threshold=v),
    "margin": lambda x, v: dsp.hpss_spectrogram(x, kernel_size=3, margin=v)[0],
    "eps": lambda x, v: dsp.cmvn(x, eps=v),
    "fs": lambda x, v: dsp.welch(x, v, nperseg=32)[1],
    "target": lambda x, v: dsp.normalize_loudness(x, 1000, -9 * v, max_true_peak=-v),
    "compressor": lambda x, v: dsp.compressor(x, 1000 * v, ratio=v),
    "w_sc": lambda x, v: dsp.losses.multi_resolution_stft(x, x[::-1], w_sc=v, eps=v),
    "cval": lambda x, v: dsp.resample_poly(x, 3, 2, cval=v),
    "mu": lambda x, v: dsp.mu_compress(x, mu=int(100 * v)),
}


@pytest.mark.parametrize("name", OF_A_NUMBER)
@pytest.mark.usefixtures("compiled")
def test_a_number_that_sets_no_shape_compiles_nothing(name):
    x = noise(2, 600)
    first = OF_A_NUMBER[name](x, 1.25)
    with dsp.count_compilations() as compilations:
        second = OF_A_NUMBER[name](x, 1.75)
    assert compilations.count == 0
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("preset", ["kaldi_fbank", "kaldi_mfcc", "nemo", "hifigan"])
@pytest.mark.usefixtures("compiled")
def test_a_rate_held_in_an_array_compiles_once(preset):
    fn, x, rates = getattr(dsp.presets, preset), noise(2000), (np.array, np.int64, jnp.asarray)
    expected, given = fn(x, 16000), [kind(16000) for kind in rates]
    with dsp.count_compilations() as compilations:
        results = [fn(x, rate) for rate in given]
    assert compilations.count == 0
    np.testing.assert_array_equal(results, [expected] * 3)


@pytest.mark.each_jax
@pytest.mark.parametrize("name", ["mfcc", *(name for name in CASES if name.startswith("presets"))])
def test_cached_constants_serve_both_settings_of_x64(name):
    fn, x, kept = CASES[name].fn, CASES[name].input(dtype=np.float64), []
    for wide in (False, True, False):
        with jax.enable_x64(wide):
            kept.append(jax.jit(lambda x: fn(x)).lower(x.copy()))
            assert fn(x).dtype == (np.float64 if wide else np.float32)


def shortened(*shape, keep):
    """An array whose last steps are zero, and a `Padded` that has NaN there."""
    values = abs(noise(*shape, seed=1)) / 8
    values[..., keep:] = np.nan
    return np.nan_to_num(values), dsp.Padded(values, keep)


def test_the_padding_of_a_streams_response_is_not_read():
    (h, padded), x = shortened(50, keep=20), noise(300)
    y = dsp.stream.run(dsp.stream.convolve(padded, block_size=16), x, 64)
    assert_close(y, np.convolve(x, h[:20]))


def test_the_padding_of_kernels_is_not_read():
    (kernels, padded), x = shortened(1, 1, 9, keep=4), noise(1, 50)
    assert_close(dsp.conv1d(x, padded)[0], np.correlate(x[0], kernels[0, 0]))


@pytest.mark.parametrize("module", [dsp, pytest.param(dsp.host, marks=pytest.mark.native)])
def test_the_padding_of_filters_is_not_read(module):
    (filters, padded), x = shortened(4, 33, keep=20), noise(300)
    expected = filters @ abs(librosa.stft(x, n_fft=64)) ** 2
    assert_close(module.melspectrogram(x, 8000, 64, filters=padded), expected)


def test_the_padding_of_coefficients_is_not_read():
    (a, padded), x = shortened(30, keep=12), noise(30)
    expected = [0.0]
    for pole, sample in zip(a, x, strict=True):
        expected.append(pole * expected[-1] + sample)
    assert_close(dsp.linear_recurrence(padded, x), expected[1:])


@pytest.mark.parametrize("name", ["compressor", "linear_recurrence", "envelope", "svf", "pcen"])
def test_a_nan_in_a_clip_does_not_reach_its_padding(name, path):
    clip = CASES[name].input(size=20)
    clip[..., 5] = np.nan
    y = CASES[name].fn(dsp.Padded(*nan_padded([clip], 30)))
    assert np.isnan(y.data[..., :20]).any()
    np.testing.assert_array_equal(y.data[..., 20:], 0)


@pytest.mark.parametrize("terms", [[0.5, 0.5], np.array([0.5, 0.5]), (0.5, 0.5)])
def test_a_windows_terms_may_be_a_list(terms):
    x, window = noise(4000), ("general_cosine", terms)
    assert_close(dsp.stft(x, 64, window=window), librosa.stft(x, n_fft=64, window="hann"))
    assert_close(dsp.welch(x, window=window)[1], scipy.signal.welch(x)[1])
    expected = scipy.signal.resample_poly(x, 3, 2, window="hann")
    assert_close(dsp.resample_poly(x, 3, 2, window=window), expected)
    assert_close(
        dsp.design.firwin(9, 0.3, window=window), scipy.signal.firwin(9, 0.3, window="hann")
    )
    octave = {"fmin": 1, "n_bins": 3, "bins_per_octave": 3}
    assert_close(dsp.cqt(x, 16, window=window, **octave), dsp.cqt(x, 16, **octave))


@pytest.mark.native
def test_a_callback_of_a_host_function_is_not_on_the_host():
    seen = []

    def window(size):
        seen.append(dsp.resample(np.hanning(size + 1)[:-1], 1, 1))
        return seen[-1]

    x = noise(300)
    y = dsp.host.spectrogram(x, 64, window=window)
    assert isinstance(seen[0], jax.Array)
    assert type(y) is np.ndarray
    assert_close(y, abs(librosa.stft(x, n_fft=64)) ** 2)


@pytest.mark.native
def test_lengths_on_the_host_do_not_overflow():
    x = noise(2, 48000)
    with warnings.catch_warnings(action="error"):
        assert dsp.host.resample(x, 96001, 48000).shape == (2, 24000)
        y = dsp.host.resample(dsp.Padded(x, [48000, 47000]), 96001, 48000)
    assert y.lengths.tolist() == [24000, 23500]


def test_sections_of_different_orders_stack():
    x, orders = noise(200), (3, 4)
    bank = jax.tree.map(lambda *v: jnp.stack(v), *(dsp.design.butter(n, 0.2) for n in orders))
    assert bank.order == 4
    for name in ("sosfilt", "sosfiltfilt"):
        fn, reference = getattr(dsp, name), getattr(scipy.signal, name)
        expected = [reference(scipy.signal.butter(n, 0.2, output="sos"), x) for n in orders]
        assert_close(fn(bank, x), expected)
        assert_close(jax.jit(jax.vmap(fn, (0, None)))(bank, x), expected)


@pytest.mark.native
@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
def test_no_program_of_the_other_backend_runs(monkeypatch):
    chain, x = dsp.stream.chain(dsp.stream.stft(32)), noise(123)
    bucketed = dsp.bucketed(lambda x: dsp.stft(x, 32))
    mapped = jax.vmap(lambda x: dsp.stft(x, 32))
    for call in (lambda: mapped(x[None]), lambda: chain.step(chain.init(), x), lambda: bucketed(x)):
        counts = []
        for backend in ("native", "portable", "native", "portable"):
            monkeypatch.setitem(os.environ, "JAXDSP_BACKEND", backend)
            with dsp.count_compilations() as compilations:
                call()
            counts.append(compilations.count)
        assert counts == [1, 1, 0, 0]
