"""Arguments as people pass them: NumPy's, reused, masked, as integers and with channels last."""

import chex
import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import CASES, SOS
from support import assert_close, noise, run_python, tone

import jaxdsp as dsp
from jaxdsp import signal, stream
from jaxdsp._core.memory import aligned_empty


def test_a_script_written_for_scipy_runs(path):
    x = noise(500, dtype=float)
    y = signal.sosfiltfilt(SOS, x)
    y[:10] = 0
    assert_close(y[10:], ss.sosfiltfilt(SOS, x)[10:], 1e-12)
    assert_close(signal.hilbert(x)[[1, 2]], ss.hilbert(x)[[1, 2]], 1e-12)
    assert signal.lfilter([1], [1, -0.5], [1, 1]).tolist() == [1, 1.5]


@pytest.mark.native
@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("signal.")])
def test_numpy_gets_arrays_of_its_own_to_write_to(name):
    x = CASES[name].input(dtype=np.float64)
    y = CASES[name].fn(x)
    assert (type(y), y.flags.writeable, y.real.dtype) == (np.ndarray, True, np.float64)
    expected = y.copy()
    y[...] = 0
    np.testing.assert_array_equal(CASES[name].fn(x), expected)


def test_any_array_of_jaxs_makes_the_result_one(path):
    x = noise(50)
    assert isinstance(signal.sosfilt(SOS, jnp.asarray(x)), jax.Array)
    assert isinstance(signal.sosfilt(jnp.asarray(SOS), x), jax.Array)
    assert isinstance(signal.sosfilt(SOS, x, zi=jnp.zeros((2, 2)))[0], jax.Array)
    assert isinstance(signal.sosfilt(SOS, dsp.Padded(x, 9)).data, np.ndarray)
    constant = jax.jit(lambda gain: gain * float(signal.detrend(x)[0]))
    assert constant(1.0) == pytest.approx(ss.detrend(x)[0], 1e-5)


@pytest.mark.native
def test_a_script_written_for_scipy_starts_no_backend():
    run_python(
        """
import jax, numpy as np
from jaxdsp import signal
_, power = signal.welch(signal.lfilter([1], [1, 0.5], np.ones((999, 2)), 0), axis=0)
signal.find_peaks(power[:, 0])
jax.config.update("jax_num_cpu_devices", 3)  # This raises once a backend has started.
"""
    )


def with_one_buffer(call, chunks):
    """Each call's result, read after the last. JAX reads an aligned array in place."""
    buffer, results = aligned_empty(chunks.shape[1:], chunks.dtype), []
    for chunk in chunks:
        buffer[:] = chunk
        results.append(call(buffer))
    buffer[:] = np.nan
    return jax.device_get(results)


@pytest.mark.parametrize("chained", [True, False])
@pytest.mark.parametrize("padded", [True, False])
def test_a_stream_is_done_with_its_chunk_when_it_returns(chained, padded):
    s, chunks = stream.resample(44100, 16000), noise(60, 44100)
    s = stream.chain(s, stream.melspectrogram(16000, 400, 160, n_mels=80)) if chained else s

    def stepper():
        state = s.init()

        def step(chunk):
            nonlocal state
            state, y = s.step(state, dsp.Padded(chunk, 44100) if padded else chunk)
            return y

        return step

    fresh = jax.device_get(list(map(stepper(), chunks)))
    chex.assert_trees_all_equal(with_one_buffer(stepper(), chunks), fresh)


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize(
    "call",
    [
        lambda x: dsp.sosfilt(SOS, x),
        lambda x: dsp.convolve(np.float32([1, 2]), x),
        lambda x: dsp.Padded(x, 9000).map(jnp.sin).data,
        dsp.bucketed(dsp.preemphasis),
    ],
)
def test_so_is_every_compiled_call(call):
    chunks = noise(20, 100_000)
    np.testing.assert_array_equal(with_one_buffer(call, chunks), [call(x) for x in chunks])


def test_and_a_gradient_that_is_taken_later():
    x, h = aligned_empty((9000,), np.dtype(np.float32)), jnp.ones(3)
    x[:] = 1
    y, pull = jax.vjp(lambda h: dsp.convolve(x, h), h)
    x[:] = 0
    assert pull(jnp.ones_like(y))[0].tolist() == [9000] * 3


def test_a_stream_keeps_the_settings_that_it_was_made_with():
    sos, gain, x = SOS.astype(complex), np.array(6.0), noise(99)
    chain = stream.chain(stream.compressor(8000, ratio=1.0, makeup=gain), stream.sosfilt(sos))
    sos[:], gain[...] = 1, 0
    assert_close(stream.run(chain, x, 99).real, ss.sosfilt(SOS, x) * 10**0.3)


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_masked_samples_count_as_nan(dtype, path):
    x = tone(440, 1000, 8000).astype(dtype)
    x[4000:4010] = -(2**31)
    gappy = np.ma.masked_equal(x, -(2**31))
    assert np.isnan(signal.welch(gappy)[1]).all()
    assert np.isnan(dsp.welch([gappy, gappy])[1]).all()
    assert np.isnan(dsp.pad_to_bucket([gappy]).data).sum() == 10
    levels = np.asarray(dsp.rms(gappy, 400, 400, center=False))[0]
    assert np.isnan(levels).tolist() == [i == 10 for i in range(20)]
    np.testing.assert_allclose(np.delete(levels, 10), 1000 / 2**0.5, 1e-3)
    assert_close(dsp.rms(gappy[:4000]), librosa.feature.rms(y=np.float32(x[:4000])))


PCM = tone(440, 16384, 16000).astype(np.int16)


@pytest.mark.parametrize(
    "call",
    [
        dsp.presets.whisper,
        dsp.presets.kaldi_fbank,
        dsp.host.whisper,
        lambda x: dsp.loudness(x, 16000),
        jax.jit(dsp.presets.whisper),
        dsp.bucketed(dsp.presets.whisper),
        lambda x: dsp.presets.whisper(dsp.pad_to_bucket([x])),
        lambda x: dsp.presets.whisper(next(dsp.batches([x], max_samples=1))[1]),
        lambda x: stream.run(stream.compressor(16000), x, 160),
    ],
)
def test_integer_pcm_is_refused_with_the_division_to_make(call):
    for x, division in (
        (PCM, r"\w+ / 32768"),
        (PCM.astype(np.int32), r"\w+ / 2147483648"),
        (PCM.astype(np.uint8), r"\(\w+ - 128.0\) / 128"),
    ):
        with pytest.raises(TypeError, match=f"full scale 1.0, got dtype .* pass {division}\\b"):
            call(x)


def test_unless_the_call_states_its_scale():
    stated = dsp.presets.kaldi_fbank(PCM, input_scale=1)
    assert_close(stated, dsp.presets.kaldi_fbank(PCM / 32768))
    divided = dsp.bucketed(lambda x: dsp.presets.whisper(x.map(lambda v: v / 32768)))
    assert_close(divided(PCM), dsp.presets.whisper(PCM / 32768), 1e-4)
    assert_close(dsp.presets.wav2vec2(PCM), (PCM - PCM.mean()) / PCM.std())


OF_FRAMES = [
    dsp.presets.whisper,
    dsp.presets.wav2vec2,
    dsp.host.kaldi_fbank,
    dsp.stft,
    dsp.rms,
    dsp.trim,
    dsp.welch,
    dsp.bucketed(dsp.presets.whisper),
    jax.jit(dsp.spectrogram),
    lambda x: dsp.losses.multi_resolution_stft(x, x),
    lambda x: dsp.yin(x, 16000, fmin=80, fmax=800),
    *(
        lambda x, fn=fn: fn(x, 16000)
        for fn in (dsp.melspectrogram, dsp.mfcc, dsp.cqt, dsp.beat_track, dsp.loudness)
    ),
]
OF_SAMPLES = [
    dsp.preemphasis,
    lambda x: dsp.resample(x, 44100, 16000),
    lambda x: dsp.highpass_biquad(x, 16000, 60.0),
    lambda x: dsp.compressor(x, 16000),
    lambda x: dsp.augment.add_noise(jax.random.key(0), x),
]


@pytest.mark.parametrize("call", OF_FRAMES + OF_SAMPLES)
def test_channels_last_are_refused_with_the_transposition(call):
    for channels in (1, 2, 6) if call in OF_FRAMES else (1, 2):
        with pytest.raises(ValueError, match=rf"got shape \(16000, {channels}\).* x\.mT"):
            call(np.zeros((16000, channels), np.float32))


def test_a_real_batch_of_short_signals_is_not():
    x = noise(5000, 8)
    assert_close(dsp.stft(x, 8, 2), librosa.stft(x, n_fft=8, hop_length=2))
    assert_close(dsp.sosfilt(SOS, x[:, :2]), ss.sosfilt(SOS, x[:, :2]))
    assert_close(dsp.fft.rfft(x[:, :2]), np.fft.rfft(x[:, :2]))
    assert dsp.highpass_biquad(x, 16000, 60.0).shape == x.shape
    assert dsp.melspectrogram(noise(1000, 16), 16000).shape == (1000, 128, 1)
    assert dsp.presets.whisper(x[:64, :2]).shape == (64, 80, 0)
    assert dsp.presets.whisper(dsp.Padded(x[:, :2], np.full(5000, 2))).data.shape == (5000, 80, 0)


@pytest.mark.each_jax
@pytest.mark.parametrize(
    ("fn", "point"),
    [
        (dsp.presets.whisper, noise(800)),
        (lambda x: dsp.sosfilt(SOS, x), noise(99)),
        (lambda sos: dsp.sosfilt(sos, noise(99)), np.float32(SOS)),
        (lambda b: dsp.lfilter(b, [1, 0.5], noise(99)), noise(3)),
        (lambda hz: dsp.lowpass_biquad(noise(99), 16000, hz), np.float32(900)),
        (lambda hz: dsp.sosfilt(dsp.design.butter(2, hz), noise(99)), np.float32(0.2)),
    ],
)
def test_a_gradient_outside_jit_under_a_transfer_guard(fn, point):
    # `jax.grad` breaches the guard itself, with the 1 that it starts from.
    y, pull = jax.vjp(fn, point := jax.device_put(point))
    (expected,) = pull(y)
    with jax.transfer_guard("disallow"):
        (slopes,) = jax.vjp(fn, point)[1](y)
    assert_close(slopes, expected, 1e-4)
