import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_close, assert_trees_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp import stream

LOW = dsp.design.butter(4, 30, fs=48000)


def same(name, *args, **options):
    """A stream and the offline function, with the same arguments."""
    return lambda: getattr(stream, name)(*args, **options), lambda x: getattr(dsp, name)(
        x, *args, **options
    )


def frontend():
    mel = stream.melspectrogram(16000, 400, 160, n_mels=20, pad_mode="reflect")
    return stream.chain(
        stream.resample(44100, 16000), stream.sosfilt(LOW), mel, stream.pcen(16000, 160)
    )


def offline_frontend(x):
    x = dsp.sosfilt(LOW, dsp.resample(x, 44100, 16000))
    return dsp.pcen(
        dsp.melspectrogram(x, 16000, 400, 160, n_mels=20, pad_mode="reflect"), 16000, 160
    )


# The stream, the offline function and the axes before time.
CASES = {
    "sosfilt": (lambda: stream.sosfilt(LOW), lambda x: dsp.sosfilt(LOW, x), (2,)),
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
    "slow attack": (*same("compressor", 1000, attack=0.1, release=0.0), ()),
    "map": (
        lambda: stream.map(lambda x: jnp.log(x**2).sum(0)),
        lambda x: dsp.Padded(np.log(x.data**2).sum(0), x.lengths),
        (2,),
    ),
    "convolve": (
        lambda: stream.convolve(noise(2, 333), block_size=32),
        lambda x: dsp.convolve(x, noise(2, 333)),
        (),
    ),
    "short convolve": (
        lambda: stream.convolve([1.0, 2.0]),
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
