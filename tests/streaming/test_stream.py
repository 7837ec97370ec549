import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from support import assert_close, assert_trees_close, nan_padded, noise, run_python

import jaxdsp as dsp
from jaxdsp import host, stream
from jaxdsp._runtime import replay

LOW = dsp.design.butter(4, 30, fs=48000)


def same(name, *args, **options):
    """A stream and the offline function, with the same arguments."""
    return lambda m=stream: getattr(m, name)(*args, **options), lambda x: getattr(dsp, name)(
        x, *args, **options
    )


def frontend(m=stream):
    mel = m.melspectrogram(16000, 400, 160, n_mels=20, pad_mode="reflect")
    return m.chain(m.resample(44100, 16000), m.sosfilt(LOW), mel, m.pcen(16000, 160))


def offline_frontend(x):
    x = dsp.sosfilt(LOW, dsp.resample(x, 44100, 16000))
    return dsp.pcen(
        dsp.melspectrogram(x, 16000, 400, 160, n_mels=20, pad_mode="reflect"), 16000, 160
    )


# The stream, the offline function and the axes before time.
CASES = {
    "sosfilt": (lambda m=stream: m.sosfilt(LOW), lambda x: dsp.sosfilt(LOW, x), (2,)),
    "down": (*same("resample", 44100, 16000), ()),
    "up": (*same("resample", 2, 7), (2,)),
    "fractional": (*same("resample", 600.615, 200), (2,)),
    "drifting clock": (*same("resample", 48000, 48000.0123, quality="low"), ()),
    "same rate": (*same("resample", 5, 5), ()),
    "stft": (*same("stft", 64, 10, pad_mode="reflect"), (2,)),
    "odd stft": (*same("stft", 33, 1, pad_mode="symmetric"), ()),
    "sparse stft": (*same("stft", 16, 50, center=False), ()),
    "mel": (*same("melspectrogram", 16000, 128, 100, n_mels=10), ()),
    "istft": (*same("istft", 16, 4), (2, 9)),
    "sparse istft": (*same("istft", 17, 12, window="hamming"), (9,)),
    "bare istft": (*same("istft", 16, 20, window="boxcar", center=False), (9,)),
    "pcen": (*same("pcen", 16000, 160), (3,)),
    "compressor": (*same("compressor", 1000, threshold=[[-6.0], [-30.0]], makeup=3.0), (3,)),
    "limiter": (*same("limiter", 1000, ceiling=[[-6.0], [2.0]], lookahead=0.02), (3,)),
    "linked limiter": (*same("limiter", 1000, lookahead=0, channels=True), (2,)),
    "slow attack": (*same("compressor", 1000, attack=0.1, release=0.0), ()),
    "map": (
        lambda m=stream: m.map(lambda x: x.__array_namespace__().log(x**2).sum(0)),
        lambda x: dsp.Padded(np.log(x.data**2).sum(0), x.lengths),
        (2,),
    ),
    "convolve": (
        lambda m=stream: m.convolve(noise(2, 333), block_size=32),
        lambda x: dsp.convolve(x, noise(2, 333)),
        (),
    ),
    "short convolve": (
        lambda m=stream: m.convolve([1.0, 2.0]),
        lambda x: dsp.convolve(x, [1.0, 2.0]),
        (),
    ),
    "chain": (frontend, offline_frontend, ()),
}


@pytest.mark.parametrize("name", CASES)
def test_any_chunking_equals_the_offline_result_within_its_latency(name, path):
    make, offline, shape = CASES[name]
    s, rng = make(), np.random.default_rng(0)
    for total in (0, 1, 9, 32, 33, 882, 3001):
        x = noise(*shape, total, seed=total) ** (2 if name == "pcen" else 1)
        x = x + 1j * x[..., ::-1] if "istft" in name else x
        state, parts, done = s.init(shape), [], 0
        while done < total:
            piece = x[..., done : done + rng.choice([0, 1, 1, 2, 7, rng.integers(200), 200])]
            data, lengths = nan_padded([piece], 200)
            state, output = s.step(state, dsp.Padded(data[0], lengths[0]))
            parts += output.unpad()
            done += piece.shape[-1]
            assert sum(part.shape[-1] for part in parts) >= (done - s.latency - 1) * s.ratio
        data, lengths = nan_padded([x], 3001)
        expected = offline(dsp.Padded(data[0], lengths[0])).unpad()[0]
        assert_close(np.concatenate(parts + s.flush(state).unpad(), axis=-1), expected, 1e-4)


def test_plain_chunks_of_any_size_even_empty():
    s, x = frontend(), noise(3000)
    state, parts = s.init(), []
    for chunk in np.split(x, [0, 1, 1, 1500]):
        state, output = s.step(state, chunk)
        parts += output.unpad()
    assert_close(np.concatenate(parts + s.flush(state).unpad(), axis=-1), offline_frontend(x), 1e-4)


def test_streams_work_under_scan_vmap_and_grad():
    s, x = frontend(), noise(2, 10, 441)

    def total(chunks):
        state, outputs = jax.lax.scan(s.step, s.init(), chunks)
        return outputs.data.sum() + s.flush(state).data.sum()

    actual = jax.jit(jax.vmap(jax.value_and_grad(total)))(x)
    expected = jax.jit(
        jax.vmap(jax.value_and_grad(lambda x: offline_frontend(jnp.ravel(x)).sum()))
    )(x)
    assert_trees_close(actual, expected, 0.001)


def test_run_takes_any_length_in_one_compilation():
    x = noise(30000)
    with dsp.count_compilations() as compilations:
        s = stream.chain(frontend(), stream.pcen())
        results = [stream.run(s, x[:n], 441) for n in (0, 440, 441, 30000)]
    assert compilations.count == 1
    assert [result.shape[-1] for result in results] == [1, 2, 2, 69]
    assert_close(results[-1], dsp.pcen(offline_frontend(x)), 1e-4)


def test_bad_arguments():
    s = stream.stft(16)
    with pytest.raises(ValueError, match=r"leading axes \(2,\) given to init"):
        s.step(s.init((2,)), noise(5))
    with pytest.raises(ValueError, match="shape must end in the 9 bins"):
        stream.istft(16).init()
    with pytest.raises(ValueError, match="chunk_size must be from 1"):
        stream.run(s, noise(5), 0)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_live_stft_has_the_offline_gradient_of_its_window(path):
    x, window = noise(64), np.hanning(16).astype(np.float32)

    def live(window):
        s = stream.stft(16, 4, window=window, center=False)
        return (abs(s.step(s.init(), x)[1].data) ** 2).sum()

    # By Parseval's theorem, with the bins at 0 and at half the rate counted once.
    frames = np.lib.stride_tricks.sliding_window_view(x, 16)[::4]
    signs, windowed = (-1) ** np.arange(16), frames * window
    ends = windowed.sum(1, keepdims=True) + signs * (signs * windowed).sum(1, keepdims=True)
    assert_close(jax.jit(jax.grad(live))(window), (frames * (16 * windowed + ends)).sum(0), 1e-5)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_live_compressor_has_the_offline_gradient(path):
    def live(threshold, x):
        s = stream.compressor(1000, threshold=threshold)
        return (jax.lax.scan(s.step, s.init(), x.reshape(-1, 10))[1].data ** 2).sum()

    def offline(threshold, x):
        return (dsp.compressor(x, 1000, threshold=threshold) ** 2).sum()

    slopes = (jax.grad(fn, (0, 1))(-6.0, noise(200)) for fn in (live, offline))
    assert_trees_close(*slopes, 0.0001)


def test_map_refuses_what_is_not_a_function_of_each_step():
    with pytest.raises(TypeError, match="elementwise_fn must be a function, got 2"):
        stream.map(2)
    with pytest.raises(ValueError, match="elementwise_fn must keep the last axis"):
        stream.run(stream.map(jnp.diff), noise(9), 4)


@pytest.mark.native
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-6)])
def test_on_host_any_chunks_equal_the_offline_result(name, dtype, tolerance):
    make, offline, shape = CASES[name]
    s, rng = make(host.stream), np.random.default_rng(0)
    replay.forget()
    # The last two runs have chunks of few sizes, so that most of their steps are replayed.
    for total, sizes in ((0, [1]), (9, [0, 1, 7]), (3001, range(200)), *[(6001, [20, 60])] * 2):
        x = noise(*shape, total, seed=rng.integers(99), dtype=dtype) ** (2 if name == "pcen" else 1)
        x = x + 1j * x[..., ::-1] if "istft" in name else x
        state, parts, done = s.init(shape, dtype), [], 0
        with dsp.count_compilations() as compilations:
            while done < total:
                buffer = x[..., done : done + rng.choice(sizes)].copy()
                state, output = s.step(state, buffer)
                buffer[...] = np.nan
                parts.append(output.data)
                done += buffer.shape[-1]
                assert output.lengths == output.data.shape[-1]
                assert sum(part.shape[-1] for part in parts) >= (done - s.latency - 1) * s.ratio
            y = np.concatenate([*parts, s.flush(state).data], axis=-1)
        assert (compilations.count, y.real.dtype) == (0, dtype)
        with jax.enable_x64():
            assert_close(y, offline(dsp.Padded(x, total)).unpad()[0], tolerance)


@pytest.mark.native
@pytest.mark.parametrize(
    "name", ["sosfilt", "down", "stft", "istft", "pcen", "compressor", "convolve"]
)
def test_on_host_steps_of_one_size_come_to_be_replayed(name, monkeypatch):
    make, _, shape = CASES[name]
    s, chunk = make(host.stream), noise(*shape, 441 if name == "down" else 160) ** 2
    replay.forget()
    state = s.init(shape)
    for _ in range(12):
        state, _ = s.step(state, chunk)
    monkeypatch.setattr("jaxdsp._streaming.hosted.run_body", None)
    assert s.step(state, chunk)[1].lengths > 0


@pytest.mark.native
def test_on_host_a_state_is_a_value_and_a_function_is_called_for_every_chunk():
    calls = []
    s = host.stream.chain(frontend(host.stream), host.stream.map(lambda S: calls.append(1) or S))
    state, x = s.init(), noise(20, 441)
    calls.clear()
    for chunk in x:
        kept, (state, output) = state, s.step(state, chunk)
    assert len(calls) == 20
    padded = dsp.Padded(np.pad(chunk, (0, 5), constant_values=np.nan), 441)
    for again in (kept, pickle.loads(pickle.dumps(kept))):
        np.testing.assert_array_equal(s.step(again, padded)[1].data, output.data)
    assert_close(host.stream.run(s, x.ravel(), 1000), offline_frontend(x.ravel()), 1e-4)


@pytest.mark.native
def test_on_host_bad_arguments():
    s = host.stream.compressor(16000)
    with pytest.raises(ValueError, match=r"leading axes \(2,\) given to init"):
        s.step(s.init((2,)), noise(5))
    with pytest.raises(TypeError, match="chunk must be floats at full scale"):
        host.stream.run(s, np.ones(9, np.int16), 4)
    with pytest.raises(TypeError, match="chunk must be an array of numbers"):
        s.step(s.init(), "take.wav")
    for mixed in (lambda: stream.chain(s), lambda: stream.run(s, noise(5), 2)):
        with pytest.raises(TypeError, match=r"got one from jaxdsp\.host\.stream"):
            mixed()


@pytest.mark.native
@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
def test_on_host_every_stream_runs_in_a_child_forked_after_jax():
    run_python("""
import multiprocessing, warnings, numpy as np, jaxdsp as dsp
from jaxdsp.host import stream as m
warnings.simplefilter("ignore")
x = np.sin(np.arange(44100.0))
dsp.stream.run(dsp.stream.stft(), x, 4096)

def everything(_):
    first = m.resample(44100, 16000), m.sosfilt([1, 0, 0, 1, -0.5, 0]), m.convolve(x[:99])
    then = m.compressor(16000), m.stft(64), m.istft(64), m.map(np.tanh)
    real = m.chain(*first, *then, m.melspectrogram(16000, 400, n_mels=9), m.pcen())
    first = m.resample(600.615, 200), m.sosfilt([1, 0, 0, 1, 0.5j, 0]), m.convolve(1j * x[:99])
    both = m.chain(*first, m.stft(64, pad_mode="reflect"), m.istft(64, onesided=False))
    return np.append(m.run(real, x, 441), m.run(both, x + 1j, 441))

with multiprocessing.get_context("fork").Pool(1) as pool:
    np.testing.assert_array_equal(pool.map_async(everything, [0]).get(60)[0], everything(0))
""")


@pytest.mark.native
def test_on_host_complex_signals():
    m, x, h = host.stream, noise(900) + 1j * noise(900, seed=1), 1j * noise(40)
    first = m.resample(3, 2), m.sosfilt([1, 0, 0, 1, 0.5j, 0]), m.convolve(h, block_size=16)
    y = scipy.signal.lfilter([1], [1, 0.5j], dsp.resample(x, 3, 2))
    expected = dsp.istft(dsp.stft(np.convolve(y, h), 16), onesided=False)
    s = m.chain(*first, m.stft(16), m.istft(16, onesided=False))
    assert_close(m.run(s, x, 48), expected, 1e-4)
