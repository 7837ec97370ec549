"""When a program gets the CUDA kernels, and what is said where they cannot be had."""

import os
import re

import jax
import numpy as np
import pytest
import scipy.signal as ss
from programs import WITH_CUDA, compiled_for
from support import noise, on_path

import jaxdsp as dsp
from jaxdsp._cli.check_work import all_work
from jaxdsp._runtime import library
from tools import stand_in

pytestmark = pytest.mark.each_jax
without_a_card = pytest.mark.skipif(jax.default_backend() == "gpu", reason="JAX has a GPU")


@pytest.fixture
def called(monkeypatch):
    """Lowers a function of float32 arrays, and names its custom calls. No library is needed."""
    monkeypatch.setattr(library, "cuda_target", lambda name: f"jaxdsp_cuda_{name}")

    def names(fn, *shapes, backend="cuda", platform="cuda"):
        arrays = (jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes or [(2, 9000)])
        with on_path("portable"), pytest.MonkeyPatch.context() as patch:
            patch.setenv("JAXDSP_BACKEND", backend)
            traced = jax.jit(lambda *x: fn(*x)).trace(*arrays)
            text = traced.lower(lowering_platforms=(platform,)).as_text()
        return re.findall(r"custom_call @jaxdsp_(?:cuda_)?(\w+)", text)

    return names


def sections(count):
    return np.tile(ss.butter(2, 0.2, output="sos"), (count, 1))


def slope(fn):
    return jax.grad(lambda x: (abs(fn(x)) ** 2).sum())


def slope_in_sections(count):
    return lambda x: slope(lambda sos: dsp.sosfilt(sos, x))(np.float32(sections(count)))


# The rule of docs/accelerators.md, from both sides.
RULE = {
    "32 sections": (lambda x: dsp.sosfilt(sections(32), x), {"cascade"}),
    "33 sections": (lambda x: dsp.sosfilt(sections(33), x), set()),
    "learning 16": (slope_in_sections(16), {"cascade", "cascade_gradient"}),
    "learning 17": (slope_in_sections(17), {"cascade"}),
    "n_fft 4096": (slope(lambda x: dsp.stft(x, 4096)), {"stft", "stft_adjoint"}),
    "n_fft 4200": (slope(lambda x: dsp.stft(x, 4200)), set()),
    "n_fft 11 * 8": (lambda x: dsp.stft(x, 88), set()),
    "a learned window": (slope(lambda x: dsp.stft(x, 8, window=x[0, :8])), {"stft"}),
    "order 2": (lambda x: dsp.allpole(x[:, None].repeat(2, 1), x), {"allpole"}),
    "order 3": (lambda x: dsp.allpole(x[:, None].repeat(3, 1), x), set()),
    "complex order 1": (lambda x: dsp.linear_recurrence(1j * x, x), {"allpole"}),
    "complex order 2": (lambda x: dsp.allpole(1j * x[:, None].repeat(2, 1), x), set()),
    "svf": (slope(lambda x: dsp.svf(x, 16000, x)), {"recurrence"}),
    "compressor": (slope(lambda x: dsp.compressor(x, 16000)), {"follow", "allpole"}),
    "96 to 8 kHz": (slope(lambda x: dsp.resample(x, 96000, 8000)), {"resample_periodic"}),
    "96 to 6 kHz": (lambda x: dsp.resample(x, 96000, 6000), set()),
    "coprime rates": (lambda x: dsp.resample(x, 44101, 16000), set()),
    "an empty batch": (lambda x: dsp.stft(x[:0], 64), set()),
    "6 batch axes": (lambda x: dsp.stft(x[(None,) * 5], 64), {"stft"}),
    "7 batch axes": (lambda x: dsp.stft(x[(None,) * 6], 64), set()),
}
KERNELS = set().union(*(kernels for _, kernels in RULE.values()))


@pytest.mark.parametrize("name", RULE)
def test_what_a_kernel_does_not_cover_takes_the_portable_path(name, called):
    fn, kernels = RULE[name]
    assert set(called(fn)) == kernels


def test_jaxdsp_check_reaches_every_kernel(called):
    reached = [called(w.ours, *(x.shape for x in w.arrays)) for w in all_work(1, 100)]
    assert all(reached)
    assert set().union(*reached) == KERNELS


def test_a_symbolic_size_takes_the_portable_path(called):
    assert not called(lambda x: dsp.sosfilt(sections(1), x), jax.export.symbolic_shape("n, 9000"))


@pytest.mark.parametrize("preset", ["whisper", "hifigan", "kaldi_fbank"])
def test_a_front_end_with_its_logarithm_is_one_call(preset, called, monkeypatch):
    monkeypatch.setattr(jax.numpy, "log", None)
    assert called(getattr(dsp.presets, preset)) == ["stft"]


@pytest.mark.parametrize(
    ("backend", "platform"),
    [("", "cuda"), ("native", "cuda"), ("portable", "cuda"), ("cuda", "rocm"), ("cuda", "tpu")],
)
def test_only_an_nvidia_card_gets_them_and_only_on_request(backend, platform, called):
    def work(x):
        return dsp.presets.whisper(dsp.envelope(dsp.sosfilt(sections(1), x), 16000))

    assert not called(work, backend=backend, platform=platform)


@pytest.fixture
def missing(monkeypatch, tmp_path):
    monkeypatch.setattr(library, "_path", lambda name: tmp_path / name)
    for name in ("_load_cuda", "cuda_target"):
        monkeypatch.setattr(library, name, getattr(library, name).__wrapped__)


@pytest.mark.usefixtures("missing")
def test_asking_for_kernels_that_were_not_built_is_an_error():
    assert library.cuda_version() is None
    with on_path("portable"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAXDSP_BACKEND", "cuda")
        traced = jax.jit(lambda x: dsp.stft(x)).trace(noise(5000))
        with pytest.raises(RuntimeError, match=r"CUDA kernels could not be loaded .*CUDA=ON"):
            traced.lower(lowering_platforms=("cuda",))


@without_a_card
@pytest.mark.native
def test_asking_for_them_with_no_card_is_an_error_except_on_the_host(monkeypatch):
    monkeypatch.setenv("JAXDSP_BACKEND", "cuda")
    for call in (dsp.fft.rfft, jax.jit(lambda x: dsp.fft.rfft(x))):
        with pytest.raises(
            RuntimeError, match="JAXDSP_BACKEND is 'cuda', but JAX has found no NVIDIA"
        ):
            call(np.ones(4, np.float32))
    assert dsp.host.fft.rfft(np.ones(4))[0] == 4


@pytest.mark.native
def test_an_install_with_them_has_every_handler():
    if os.environ.get("JAXDSP_CUDA") != "ON" and not library.cuda_version():
        pytest.skip("there was no nvcc to build them")
    assert re.fullmatch(r"\d\d\.\d", dsp.build_info()["cuda"])
    for name in KERNELS:
        assert library.cuda_target(name) == f"jaxdsp_cuda_{name}"


@without_a_card
@pytest.mark.skipif("cuda" not in WITH_CUDA, reason="the stand-in is not built")
def test_a_failed_launch_is_an_error():
    program = compiled_for("cuda", lambda x: dsp.envelope(x, 16000), noise(100))
    stand_in.handlers().jaxdsp_fail_launches(True)
    try:
        with pytest.raises(jax.errors.JaxRuntimeError, match="jaxdsp: a CUDA launch failed"):
            program(noise(100)).block_until_ready()
    finally:
        stand_in.handlers().jaxdsp_fail_launches(False)
