import pickle

import jax
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import SOS
from support import assert_close, nan_padded, noise, run_python

import jaxdsp as dsp

CALLS = {
    "spectrogram": lambda f, x, **k: f(x, 400, 160, pad_mode="reflect", **k),
    "melspectrogram": lambda f, x, **k: f(x, 16000, 512, n_mels=40, power=1, **k),
    "sosfilt": lambda f, x, **k: f(SOS, x, **k),
    "resample": lambda f, x, **k: f(x, 44100, 16000, **k),
    "whisper": lambda f, x, **k: f(x, pad_to=24000, **k),
    "kaldi_fbank": lambda f, x, **k: f(x, use_energy=True, **k),
}


@pytest.mark.parametrize("name", dsp.host.__all__)
def test_host_gives_the_jax_functions_numbers(name):
    call, ours = CALLS[name], pickle.loads(pickle.dumps(getattr(dsp.host, name)))
    theirs = getattr(dsp, name, None) or getattr(dsp.presets, name)
    strided = noise(2, 60000)[:, ::-2]
    padded = dsp.Padded(*nan_padded([noise(3000), noise(500), noise(0)], 3001))
    for x in (strided, padded, (1000 * strided).astype(">i2"), strided[:0]):
        with dsp.count_compilations() as compilations:
            results = call(ours, x), call(ours, x, threads=3)
        assert compilations.count == 0
        jax.tree.map(np.testing.assert_array_equal, *results)
        for actual, expected in zip(
            *map(jax.tree.leaves, (results[0], call(theirs, x))), strict=True
        ):
            assert type(actual) is np.ndarray
            assert actual.dtype == expected.dtype
            assert_close(actual, expected, 1e-6)


def test_double_precision_states_and_dither():
    x, zi = noise(2, 500, dtype=float), noise(2, 2, 2, dtype=float)
    for actual, expected in zip(
        dsp.host.sosfilt(SOS, x, zi=zi), ss.sosfilt(SOS, x, zi=zi), strict=True
    ):
        assert_close(actual, expected, 1e-12)
    energy = dsp.host.kaldi_fbank(np.zeros(16000), use_energy=True, dither=1.0, key=0)[0]
    assert np.exp(energy).mean() == pytest.approx(399, rel=0.05)
    with pytest.raises(ValueError, match="threads must be from 1"):
        dsp.host.whisper(x, threads=0)


FORKING = """
import multiprocessing, threading, warnings
import jax, numpy as np, pytest, jaxdsp as dsp
warnings.simplefilter("ignore")
x = np.random.default_rng(0).standard_normal(131072).astype(np.float32)

def in_child(fn):
    child = multiprocessing.get_context("fork").Process(target=fn, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0, child.exitcode
"""


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
def test_a_child_forked_after_jax_has_run():
    run_python(
        FORKING
        + """
expected = np.asarray(jax.jit(dsp.spectrogram)(x))
chain = dsp.stream.chain(dsp.stream.stft())
state = chain.init()
chain.step(state, x), chain.flush(state)
running = True

def busy(fn):
    n_fft = 100
    while running:
        n_fft = 100 + (n_fft + 1) % 700
        fn(n_fft)

work = [lambda n: dsp.host.spectrogram(x, n, threads=2), lambda n: np.asarray(dsp.spectrogram(x))]
threads = [threading.Thread(target=busy, args=[fn], daemon=True) for fn in work]
for thread in threads:
    thread.start()

def child():
    np.testing.assert_array_equal(dsp.host.spectrogram(x, threads=2), expected)
    streamed = lambda x: dsp.stream.run(dsp.stream.stft(), x, 99)
    stepped, flushed = lambda x: chain.step(state, x), lambda _: chain.flush(state)
    for call in (dsp.spectrogram, dsp.bucketed(dsp.stft), streamed, stepped, flushed):
        with pytest.raises(RuntimeError, match="jaxdsp.host.*spawn"):
            call(x)

for _ in range(25):
    in_child(child)
running = False
for thread in threads:
    thread.join()
"""
    )


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
def test_host_starts_no_backend_so_a_later_child_may_use_jax():
    run_python(
        FORKING
        + """
features = dsp.host.whisper(dsp.host.sosfilt(dsp.design.butter(2, 0.5), dsp.host.resample(x, 3, 2)))
dsp.host.kaldi_fbank(dsp.pad_to_bucket([x]))
expected = dsp.host.melspectrogram(x, 16000)
in_child(lambda: np.testing.assert_array_equal(dsp.melspectrogram(x, 16000), expected))
"""
    )


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("devices", [None, 3])
def test_a_fork_never_gives_a_setting_another_value(devices):
    run_python(
        FORKING
        + f"""
if {devices}:
    jax.config.update("jax_num_cpu_devices", {devices})
before, update, seen = repr(jax.config.values), jax.config.update, []

def watched(name, value):
    update(name, value)
    seen.append(repr(jax.config.values))

jax.config.update = watched
in_child(lambda: dsp.spectrogram(x))
assert {{*seen, repr(jax.config.values)}} == {{before}}
assert jax.device_count() == ({devices} or 1)
"""
    )
