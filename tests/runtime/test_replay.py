"""A call that keeps coming is replayed. That must never show, except in its speed."""

import pickle
import sys
import threading
import tracemalloc

import jax
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import CASES, ON_HOST
from support import assert_close, noise

import jaxdsp as dsp
from jaxdsp._core.recording import NotRecordable, Tape
from jaxdsp._runtime import NativeCall, NumpyRuntime, replay

pytestmark = [pytest.mark.native, pytest.mark.usefixtures("on_cpu")]
SOS = ss.butter(4, 0.2, output="sos")
# These cases branch on values, or take a function, a key, a list, an object or a scalar signal.
NOT_REPLAYED = {
    *("power_to_db", "amplitude_to_db", "svf", "normalize_loudness", "chroma_stft", "chroma_cqt"),
    *("signal.ShortTimeFFT", "signal.ShortTimeFFT[istft]", "signal.find_peaks"),
    *("signal.peak_prominences", "signal.peak_widths", "losses.permutation_invariant"),
    *("wavelets.waverec", "synth.filtered_noise", "delay_line"),
}


@pytest.fixture(autouse=True)
def _no_recordings():
    replay.forget()


def replays():
    return sum(map(callable, replay.REPLAYS.values()))


def repeat(fn, *args, **kwargs):
    """Calls often enough for a recording, and gives the result of its first replay."""
    return [fn(*args, **kwargs) for _ in range(replay.CALLS_BEFORE_RECORDING + 1)][-1]


def assert_same(actual, expected):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert type(a) is type(b)
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.each_jax
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", sorted(set(ON_HOST) & set(CASES)))
def test_a_replay_gives_the_same_bits_for_other_values(name):
    tables = [ON_HOST] if name.startswith("augment.") else [ON_HOST, CASES]
    for case in (table[name] for table in tables):
        for dtype in (np.float32, np.float64):
            first, other = (case.input(2, seed=seed, dtype=dtype) for seed in (1, 2))
            spoiled = other.copy()
            spoiled[0, ..., 5] = np.nan
            others = [other, 0 * other, 1e25 * other, spoiled]
            replay.forget()
            expected = [(replay.forget(), case.fn(x))[1] for x in others]
            repeat(case.fn, first)
            assert replays() or name in NOT_REPLAYED or name.startswith("augment.")
            assert_same([case.fn(x) for x in others], expected)


def test_a_live_filter_is_replayed_whatever_its_state():
    x, zi, parts = noise(2000, dtype=float), np.zeros((2, 2)), []
    for chunk in x.reshape(-1, 100):
        y, zi = dsp.signal.sosfilt(SOS, chunk, zi=zi)
        parts.append(y)
    assert (len(replay.REPLAYS), replays()) == (1, 1)
    assert_close(np.concatenate(parts), ss.sosfilt(SOS, x), 1e-12)


@pytest.mark.parametrize("options", [{}, {"height": 0.5, "threshold": 0.1, "plateau_size": 1}])
def test_the_number_of_peaks_is_no_part_of_a_recording(options):
    repeat(dsp.signal.find_peaks, np.zeros(500), **options)
    assert replays() == 1
    for seed in range(20):
        x = np.round(noise(500, seed=seed, dtype=float) * (1 + seed**3))
        actual, expected = (module.find_peaks(x, **options) for module in (dsp.signal, ss))
        assert_same(actual, expected)
        assert list(actual[1]) == list(expected[1])


def test_writing_to_an_option_or_a_result_does_not_reach_a_recording():
    x, taps = noise(64, dtype=float), [1.0, 2.0]
    window, before = np.hanning(16), ss.welch(x, window=np.hanning(16))
    for result in repeat(dsp.signal.welch, x, window=window):
        result[:] = 0
    repeat(dsp.signal.lfilter, taps, 1, x)
    window[3], taps[1] = 9, 3.0
    assert replays() == 2
    for given, expected in ((np.hanning(16), before), (window, ss.welch(x, window=window))):
        for pair in zip(dsp.signal.welch(x, window=given), expected, strict=True):
            assert_close(*pair, 1e-12)
    assert_close(dsp.signal.lfilter(taps, 1, x), ss.lfilter(taps, 1, x), 1e-12)


def test_a_result_never_shares_an_arguments_memory():
    x = noise(100)
    assert not np.shares_memory(repeat(dsp.host.resample, x, 8, 8), x)
    assert replays() == 1


def test_equal_options_of_another_type_are_checked_again():
    repeat(dsp.host.stft, noise(64), 16, 1)
    with pytest.raises(TypeError, match="hop_length must be an integer, got True"):
        dsp.host.stft(noise(64), 16, True)


def test_a_signals_layout_and_type_are_part_of_the_key():
    x = noise(8, 8, dtype=float)
    for v in (x, x.T, x[::-1], np.broadcast_to(x[0], (8, 8)), x.astype(">f8"), x.astype(int)):
        assert_close(repeat(dsp.signal.sosfilt, SOS, v), ss.sosfilt(SOS, v.astype(float)), 1e-12)
    assert replays() == 6


@pytest.mark.each_jax
def test_jaxs_settings_still_hold():
    x, second = noise(50, dtype=float), jax.devices()[1]
    assert repeat(dsp.sosfilt, SOS, x).dtype == np.float32
    with jax.enable_x64():
        assert repeat(dsp.sosfilt, SOS, x).dtype == np.float64
    with jax.default_device(second):
        y = repeat(dsp.sosfilt, SOS, x)
    assert (y.devices(), y.committed, replays()) == ({second}, False, 3)
    repeat(dsp.sosfilt, SOS, jax.device_put(x))
    y = repeat(dsp.sosfilt, SOS, jax.device_put(x, second))
    assert (y.devices(), y.committed) == ({second}, True)
    assert "cascade" in str(jax.make_jaxpr(lambda: dsp.sosfilt(SOS, x))())
    repeat(dsp.sosfilt, SOS, spoiled := np.nan * noise(50))
    with jax.debug_nans(), pytest.raises(FloatingPointError):
        dsp.sosfilt(SOS, spoiled)


def test_every_call_still_warns():
    with pytest.warns(UserWarning, match="unstable") as caught:
        repeat(dsp.signal.lfilter, [1], [1, 0, 0, 2], noise(9))
    assert len(caught) == replay.CALLS_BEFORE_RECORDING + 1


def test_recordings_are_bounded(monkeypatch):
    monkeypatch.setattr(replay, "_MOST_KEYS", 10)
    for size in range(1, 30):
        repeat(dsp.host.fft.rfft, noise(size))
        assert 0 < len(replay.REPLAYS) <= 10
    monkeypatch.setattr(replay, "_MOST_KEYS", 1000)
    monkeypatch.setattr(replay, "_MOST_TABLE_BYTES", 2**17)
    for size in range(4000, 4030):  # Each keeps 16 kB of twiddle factors.
        repeat(dsp.host.fft.dct, noise(size))
    assert 0 < replays() < 10


def test_a_replay_frees_its_temporaries_as_the_call_does():
    def peak_of_one_call():
        tracemalloc.start()
        dsp.host.griffinlim(S, n_iter=8)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    S = abs(noise(257, 100))
    ordinary = peak_of_one_call()
    repeat(dsp.host.griffinlim, S, n_iter=8)
    assert replays() == 1
    assert peak_of_one_call() <= ordinary


def test_threads_may_record_and_replay_at_once():
    def work(seed):
        for i in range(60):
            x = noise(20 + i % 5, seed=100 * seed + i, dtype=float)
            right.append(np.allclose(dsp.signal.sosfilt(SOS, x), ss.sosfilt(SOS, x)))

    right, threads = [], [threading.Thread(target=work, args=[seed]) for seed in range(6)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert right == [True] * 360


def test_public_functions_still_pickle_by_name():
    for fn in (dsp.stft, dsp.presets.whisper, dsp.fft.rfft, dsp.stream.stft, dsp.host.stream.stft):
        assert pickle.loads(pickle.dumps(fn)) is fn


LEAKS = {
    "a branch": lambda x: x if x[0] > 0 else -x,
    "a number": lambda x: x * float(x[0]),
    "an item": lambda x: x * x[0].item(),
    "an index": lambda x: x[: x.argmax()],
    "a plain array": lambda x: np.asarray(x),
    "a write": lambda x: np.zeros(4).__setitem__(slice(None), x),
    "an output": lambda x: np.add(x, 1, out=np.zeros(4)),
    "a sum in place": lambda x: np.zeros(4).__iadd__(x),
    "the length of a selection": lambda x: x * len(x[x > 0]),
    "a search": lambda x: np.flatnonzero(x),
    "a search by where": lambda x: np.where(x),
}


@pytest.mark.parametrize("name", LEAKS)
def test_no_value_gets_out_of_a_recording_even_if_the_refusal_is_caught(name):
    x = (tape := Tape()).argument(noise(4, dtype=float))
    with pytest.raises((NotRecordable, TypeError, ValueError)):
        LEAKS[name](x)
    with pytest.raises(NotRecordable):
        tape.finish(x)


def test_the_binding_refuses_what_no_kernel_can_take():
    run, f4, x = NumpyRuntime().run_native, np.dtype("f4"), np.ones((2, 2), "f4")
    swap = NativeCall("swap_axes", {})
    with pytest.raises(TypeError, match="no kernel takes an array of this type"):
        run(swap, [x.astype(bool)], [((2, 2), f4)])
    with pytest.raises(RuntimeError, match="no such kernel"):
        run(NativeCall("absent", {}), [x], [((2, 2), f4)])
    with pytest.raises(TypeError, match="real number"):
        run(NativeCall("fft", {"n": "two"}), [x], [((2, 2), f4)])
    with pytest.raises(ValueError, match="size is invalid"):
        run(swap, [x], [((-2, 2), f4)])
    with pytest.raises(ValueError, match="a result may hold"):
        run(swap, [x], [((2**30, 2**30), f4)])


def test_other_threads_run_during_a_long_kernel():
    x, woken, ran = noise(2**20), threading.Event(), []
    repeat(dsp.host.spectrogram, x, 256, 64)
    other = threading.Thread(target=lambda: (woken.wait(), ran.append(True)))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Python itself then never takes the GIL from this thread.
    try:
        woken.set()
        assert any((dsp.host.spectrogram(x, 256, 64), ran)[1] for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()
