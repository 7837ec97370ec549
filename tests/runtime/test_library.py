import importlib.metadata
import os

import jax
import numpy as np
import pytest
from support import noise, run_python

import jaxdsp as dsp
from jaxdsp._runtime import library

pytestmark = [pytest.mark.native, pytest.mark.usefixtures("on_cpu")]

AGAINST_SCIPY = """
import jax, numpy as np, scipy.signal, librosa, jaxdsp as dsp
jax.config.update("jax_enable_x64", True)
x = np.random.default_rng(0).standard_normal((19, 5003))
sos, h = scipy.signal.butter(5, 0.1, output="sos"), np.hanning(45)
t = np.arange(9000)
for dtype, atol in ((np.float32, 2e-4), (np.float64, 1e-6)):
    def same(actual, expected):
        np.testing.assert_allclose(actual, expected, atol=atol, rtol=atol)
    v = x.astype(dtype)
    same(dsp.fft.rfft(v, 441), np.fft.rfft(x, 441))
    same(dsp.fft.irfft(dsp.fft.rfft(v, 400)), x[:, :400])
    same(dsp.fft.fft(v[0]), np.fft.fft(x[0]))
    same(dsp.stft(v, 400, 160, pad_mode="reflect"),
         librosa.stft(x, n_fft=400, hop_length=160, pad_mode="reflect"))
    same(dsp.melspectrogram(v, 16000, 512, 100, n_mels=40),
         librosa.feature.melspectrogram(y=x, sr=16000, n_fft=512, hop_length=100, n_mels=40))
    same(dsp.sosfilt(sos, v), scipy.signal.sosfilt(sos, x))
    same(dsp.lfilter(h, 1, v), scipy.signal.lfilter(h, 1, x))
    for rate in (44100, 44101):
        y = dsp.resample(np.sin(1000 * t / rate).astype(dtype), rate, 16000)
        same(y[200:3000], np.sin(t[200:3000] / 16))
print(dsp.build_info()["isa"])
"""


@pytest.mark.parametrize("isa", ["baseline", "avx2", "avx512"])
def test_every_instruction_set_gives_the_right_numbers(isa):
    order = ["baseline", "avx2", "avx512"]
    if order.index(isa) > order.index(library.isa()):
        pytest.skip(f"this processor has no {isa}")
    built = importlib.metadata.files("jaxdsp")
    if not os.environ.get("CI") and f"libjaxdsp_{isa}.so" not in {file.name for file in built}:
        pytest.skip(f"{isa} is not built; install with ONE_ISA=OFF")
    # Under emulation this takes over five minutes.
    assert run_python(AGAINST_SCIPY, timeout=900, JAXDSP_ISA=isa) == isa


@pytest.mark.each_jax
def test_the_path_is_chosen_at_lowering(path):
    text = jax.jit(dsp.presets.whisper).lower(noise(1000)).as_text()
    assert ("custom_call @jaxdsp_stft" in text) == (path == "native")
    assert dsp.build_info()["backend"] == path


def test_a_missing_library_is_an_error_that_names_the_way_out():
    script = """
import ctypes, os, numpy as np, pytest, jaxdsp as dsp
def missing(path):
    raise OSError("no such file")
ctypes.CDLL = missing
with pytest.raises(RuntimeError, match="JAXDSP_BACKEND=portable"):
    dsp.fft.rfft(np.ones(4))
os.environ["JAXDSP_BACKEND"] = "portable"
print(dsp.fft.rfft(np.ones(4))[0].real)
"""
    assert run_python(script) == "4.0"


def test_misspelt_variables_are_errors(monkeypatch):
    monkeypatch.setenv("JAXDSP_ISA", "avx3")
    with pytest.raises(ValueError, match=r"JAXDSP_ISA must be one of .* got 'avx3'"):
        library.isa.__wrapped__()
    monkeypatch.setenv("JAXDSP_BACKEND", "gpu")
    with pytest.raises(ValueError, match=r"JAXDSP_BACKEND must be one of .* got 'gpu'"):
        dsp.stft(noise(10))


@pytest.mark.each_jax
@pytest.mark.parametrize(
    "name", ["allpole", "cascade", "correlate", "fft", "stft", "recurrence", "resample_periodic"]
)
def test_a_malformed_call_is_an_error_and_not_a_crash(name):
    call = jax.ffi.ffi_call(library.ffi_target(name), jax.ShapeDtypeStruct((3, 5), np.float32))
    with pytest.raises(Exception, match="jaxdsp: "):
        call(noise(2), n=np.float64(1e9)).block_until_ready()


@pytest.mark.each_jax
def test_subnormals_are_flushed_on_every_thread():
    impulses = np.zeros((16, 48000), np.float32)
    impulses[:, 0] = 1
    y = np.abs(np.asarray(dsp.bandpass_biquad(impulses, 16000, 1000.0, 2.0)))
    assert y[y > 0].min() >= np.finfo(np.float32).tiny
    assert not y[:, -1000:].any()


@pytest.mark.each_jax
def test_it_works_with_jit_disabled():
    with jax.disable_jit():
        assert dsp.lfilter([1], [1, -0.5], np.ones(2)).tolist() == [1, 1.5]
