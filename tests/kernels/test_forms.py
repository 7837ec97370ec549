"""The forms that a GPU and a TPU are given, run on whatever device is here."""

import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import CASES, TURNED_SOS
from exact import Spectrum
from programs import beyond_a_tpu, compiled_for
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp
from benchmarks.compiler_plan import launches_and_bytes
from jaxdsp._boundary import Track
from jaxdsp._framing import extension
from jaxdsp._framing.extension import splice_ends
from jaxdsp._ops.follow.reference import policy_iteration
from jaxdsp._ops.scan import BLOCK
from jaxdsp._primitive import Kernel

pytestmark = pytest.mark.each_jax


def as_on(platform, fn, *args):
    chosen = Kernel.jax_implementation
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "jax_implementation", lambda kernel, _: chosen(kernel, platform))
        return compiled_for("portable", fn, *args)(*args)


def lowered(platform, fn, *args):
    return jax.jit(fn).trace(*args).lower(lowering_platforms=(platform,)).as_text()


def test_each_platform_gets_its_form():
    x = noise(2, 16000)
    whisper = {name: lowered(name, dsp.presets.whisper, x) for name in ("cuda", "tpu")}
    assert "stablehlo.fft" in whisper["cuda"]
    assert not re.search(r"stablehlo\.(fft|gather)", whisper["tpu"])
    assert whisper["tpu"].count("stablehlo.convolution") == 1
    for name in ("cuda", "rocm", "tpu"):
        assert ("stablehlo.while" in lowered(name, dsp.linear_recurrence, x, x)) == (name == "tpu")


@pytest.mark.parametrize("order", [2, 8])
def test_a_gpus_cascade(order):
    sections = jax.tree.map(np.float32, dsp.design.ellip(order, 1, 60, 30, "high", fs=48000))
    (x, weights), exact = noise(2, 50_000), Spectrum(sections.analog, 50_000, analog=True)

    def run(traced, x):
        y, vjp = jax.vjp(dsp.sosfilt, traced, x)
        return dsp.sosfilt(sections, x), y, vjp(weights)[0].analog

    *outputs, slopes = as_on("gpu", run, sections, x)
    for y in outputs:
        assert error_db(y, exact.filtered(x)) < -120
    assert error_db(slopes, exact.gradient(x, weights)) < -90


def test_a_gpus_scans():
    x, poles = noise(2, 700), np.float32(np.random.default_rng(0).uniform(0.9, 1.1, 700))
    growth = np.cumprod(poles.astype(float))
    expected = growth * np.cumsum(x / growth, -1)
    assert error_db(as_on("gpu", dsp.linear_recurrence, poles, x), expected) < -120

    expected = ss.sosfilt(dsp.design.lowpass(48000, 900.0, 2.0).sos, x)
    assert error_db(as_on("gpu", lambda x: dsp.svf(x, 48000, 900.0, 2.0), x), expected) < -110

    envelope = as_on("gpu", lambda x: dsp.envelope(x, 1, attack=0, release=50), x)
    level, pole = np.zeros(2), np.exp(-1 / 50)
    steps = [level := np.maximum(v, pole * level + (1 - pole) * v) for v in abs(x.T)]
    assert_close(envelope, np.transpose(steps))


@pytest.mark.parametrize(("n_fft", "hop", "mode"), [(400, 160, "reflect"), (33, 50, "constant")])
def test_a_tpus_stft(n_fft, hop, mode):
    clips = [noise(n, seed=n) for n in (3000, 1234)]
    stft = functools.partial(dsp.stft, n_fft=n_fft, hop_length=hop, pad_mode=mode)
    padded, plain = as_on(
        "tpu", lambda *both: [stft(x) for x in both], dsp.Padded(*nan_padded(clips, 3001)), clips[0]
    )
    for actual, clip in zip([*padded.unpad(), plain], [*clips, clips[0]], strict=True):
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(clip, n_fft // 2, mode), n_fft)
        expected = np.fft.rfft(frames[::hop] * ss.get_window("hann", n_fft)).T
        assert error_db(actual, expected) < -120
    assert not np.asarray(padded.data)[~np.asarray(padded.mask)].any()


@pytest.mark.parametrize("mode", ["reflect", "symmetric", "edge"])
def test_an_accelerators_padding_and_its_gradient(mode):
    clips = [noise(2, n, seed=n) for n in (40, 13, 2, 1)]
    data, lengths = nan_padded(clips, 41)
    y, vjp = jax.vjp(jax.jit(lambda x: splice_ends(Track(x, lengths), 7, 5, mode)), data)
    (counts,) = vjp(jnp.ones_like(y))
    for row, count, clip in zip(np.asarray(y), np.asarray(counts), clips, strict=True):
        sources = np.pad(np.arange(clip.shape[-1]), (7, 5), mode)
        np.testing.assert_array_equal(row[:, : len(sources)], clip[:, sources])
        np.testing.assert_array_equal(splice_ends(Track(clip, None), 7, 5, mode), clip[:, sources])
        np.testing.assert_array_equal(count[0], np.bincount(sources, minlength=41))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["stft", "delta", "rms", "zero_crossing_rate", "cqt", "hpss", "resample_poly"]
)
def test_that_padding_reaches_as_far_as_its_users_read(name, monkeypatch):
    case = CASES[name]
    clips = [case.input(size=size, seed=size) for size in (case.size, case.size // 2 + 1, 3)]
    expected = [case.fn(clip) for clip in clips]
    monkeypatch.setattr(extension, "_gather_all", splice_ends)
    jax.clear_caches()
    rows = as_on("gpu", case.fn, dsp.Padded(*nan_padded(clips, case.size + 7))).unpad()
    jax.tree.map(functools.partial(assert_close, tolerance=case.tolerance), rows, expected)


def test_a_tpus_complex_filters_and_their_gradients():
    x, weights = noise(2, 2, 700) + 1j * noise(2, 2, 700, seed=1)
    b, a = (np.complex64(c * np.exp(0.7j * np.arange(5))) for c in ss.butter(4, 0.1))
    poles = np.exp(1j * x.real - 1e-3)

    def run(x, b, a, poles):
        y, vjp = jax.vjp(dsp.lfilter, b, a, x)
        recursed, pull = jax.vjp(dsp.linear_recurrence, poles, x)
        sections = dsp.sosfilt(TURNED_SOS, x)
        return y, *vjp(weights)[::2], sections, recursed, pull(weights)[1]

    args = x, b, a, poles
    assert not beyond_a_tpu(jax.jit(run).trace(*args).lower(lowering_platforms=("tpu",)))
    x, b, a, poles, g = (v.astype(complex) for v in (*args, weights))
    poles_alone, turns = ss.lfilter([1], a, x), np.cumprod(poles, -1)
    expected = [
        ss.lfilter(b, a, x),
        np.array([(g[:, k:] * poles_alone[:, : 700 - k]).sum() for k in range(5)]),
        ss.lfilter(b, a, g[:, ::-1])[:, ::-1],
        ss.sosfilt(TURNED_SOS, x),
        turns * np.cumsum(x / turns, -1),
        np.cumsum((g * turns)[:, ::-1], -1)[:, ::-1] / turns,
    ]
    for actual, wanted in zip(as_on("tpu", run, *args), expected, strict=True):
        assert error_db(actual, wanted) < -110


def test_a_tpus_narrower_doubles():
    def run(x, struck):
        unstable = dsp.sosfilt([1, 0, 0, 1, -1.05, 0], struck)
        return dsp.sosfilt(sos, x), unstable, dsp.lpc(1e-25 * x, order=2)

    sos, struck = ss.butter(4, 0.3, output="sos"), np.zeros(9000, np.float32)
    x, struck[5000] = np.float32(ss.lfilter([1], [1, -1, 0.5], noise(9000))), 1
    assert not beyond_a_tpu(jax.jit(run).trace(x, struck).lower(lowering_platforms=("tpu",)))
    y, unstable, predictor = map(np.asarray, as_on("tpu", run, x, struck))
    assert error_db(y, ss.sosfilt(sos, x)) < -120
    assert not unstable[:5000].any()
    assert_close(unstable[5000:5300], 1.05 ** np.arange(300))
    assert not np.isfinite(unstable[7000:]).any()
    np.testing.assert_allclose(predictor, [1, -1, 0.5], atol=0.02)


def test_a_tpus_features_and_gradients_are_the_ffts():
    def run(x, window):
        def loss(x, window):
            return jnp.sin(dsp.melspectrogram(x, 16000, 64, window=window, n_mels=8)).sum()

        slopes = jax.grad(loss, (0, 1))(x, window)
        return (
            dsp.presets.whisper(x),
            dsp.presets.kaldi_fbank(x),
            dsp.fftconvolve(x, window),
            slopes,
        )

    args = noise(2, 2000), np.float32(np.hanning(64))
    jax.tree.map(
        functools.partial(assert_close, tolerance=1e-4), as_on("tpu", run, *args), run(*args)
    )


@pytest.mark.parametrize(
    ("attack", "release", "most"), [(0, 0.05, 1), (0.05, 0, 1), (0.005, 0.05, 12), (1e-4, 0.3, 20)]
)
@pytest.mark.usefixtures("x64")
def test_the_follower_settles_in_few_rounds(recordings, attack, release, most):
    x, rate = recordings["198-209-0000.hq.ogg"]
    poles = (np.exp(-1 / max(time * rate, 0.01), dtype=np.float32) for time in (attack, release))
    _, rounds = jax.jit(policy_iteration, static_argnums=0)(BLOCK, abs(x), *poles, np.zeros(()))
    assert rounds <= most


@pytest.mark.parametrize("taps", [17, 300])
def test_the_gradient_of_taps_is_no_convolution_with_a_signal(taps):
    (x, g), h = noise(2, 3, 5000), noise(taps)
    slopes = jax.grad(lambda h: (dsp.lfilter(h, 1, x) * g).sum())
    assert "stablehlo.convolution" not in lowered("cuda", slopes, h)
    expected = [(g[:, k:] * x[:, : 5000 - k].astype(float)).sum() for k in range(taps)]
    assert_close(as_on("gpu", slopes, h), expected)


def test_launches_and_bytes_are_counted_through_loops():
    module = """
%body (p: f32[8]) -> f32[8] {
  %p = f32[8]{0} parameter(0)
  ROOT %f = f32[8]{0} fusion(%p), kind=kLoop, calls=%fused
}
ENTRY %main (x: f32[8]) -> f64[2,4] {
  %x = f32[8]{0} parameter(0)
  %w = f32[8]{0} while(%x), condition=%c, body=%body, backend_config={"known_trip_count":{"n":"5"}}
  %o = f32[8]{0} while(%w), condition=%c, body=%body
  ROOT %y = f64[2,4]{1,0} custom-call(%o, %x), custom_call_target="gemm"
}"""
    assert launches_and_bytes(module) == (7, 6 * 64 + 128)
