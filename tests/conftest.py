import importlib.util
import os
import sys
import types
from pathlib import Path

import jax
import numpy as np
import pytest
import soundfile
from contract_table import loss_of
from programs import PATHS, WITH_CUDA
from servers import s3_server
from support import noise, use_backend

from jaxdsp._runtime import plain

DATA = Path(__file__).parents[2] / "shared" / "data"


class _Absent(types.ModuleType):
    """Stands for a reference library that is missing, and skips just the tests that use it."""

    def __getattr__(self, name):
        if name.startswith("_") and name != "__version__":
            raise AttributeError(name)
        pytest.skip(f"{self.__name__} is not installed", allow_module_level=True)


# `make test-gpu` installs nothing.
if "native" not in PATHS:
    for reference in (
        "fast_bss_eval",
        "kaldi_native_fbank",
        "librosa",
        "nara_wpe",
        "pyebur128",
        "pyloudnorm",
        "pyroomacoustics",
        "pystoi",
        "pywt",
        "soxr",
        "transformers",
    ):
        if not importlib.util.find_spec(reference):
            sys.modules[reference] = _Absent(reference)


def pytest_generate_tests(metafunc):
    """Runs a test that takes `path` on both paths, and if it is so marked on the CUDA kernels."""
    if "path" in metafunc.fixturenames:
        metafunc.parametrize(
            "path", WITH_CUDA if metafunc.definition.get_closest_marker("cuda") else PATHS
        )


@pytest.fixture(autouse=True)
def _backend(request):
    use_backend(_path_of(request.node))


def _path_of(item):
    return (getattr(item, "callspec", None) and item.callspec.params.get("path")) or PATHS[0]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # Changing path empties JAX's caches, so each file does it once. The contract comes last, since
    # its many small groups keep every worker busy to the end.
    items.sort(key=lambda item: (item.path.name == "test_contract.py", _path_of(item)))


@pytest.fixture(autouse=True, scope="module")
def _bounded_caches():
    # Thousands of live executables would run the process out of memory mappings.
    yield
    jax.clear_caches()


@pytest.fixture
def on_cpu(monkeypatch, request):
    """Keeps a test of the native path or of several devices, and its processes, off a GPU."""
    if _path_of(request.node) == "cuda" and jax.default_backend() == "gpu":
        pytest.skip("it is for the stand-in")
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    before = jax.config.jax_default_device
    jax.config.update("jax_default_device", jax.devices("cpu")[0])
    yield
    jax.config.update("jax_default_device", before)


@pytest.fixture
def compiled(monkeypatch):
    """Sends calls on concrete arrays through the compiler, as an accelerator does."""
    monkeypatch.setattr(plain, "numpy_views", lambda _: None)


@pytest.fixture
def x64():
    with jax.enable_x64():
        yield


@pytest.fixture
def strict():
    """The modes that large codebases turn on. What works in them works without them."""
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is kept outside the repository."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return DATA


@pytest.fixture(scope="session")
def recordings(data):
    """Every speech and music recording as (mono samples, rate), 15 seconds at most."""
    files = sorted([*(data / "speech").iterdir(), *(data / "music").iterdir()])
    assert len(files) == 8
    loaded = {file.name: soundfile.read(file, dtype="float32", always_2d=True) for file in files}
    return {name: (x[: 15 * rate].mean(1), rate) for name, (x, rate) in loaded.items()}


@pytest.fixture(scope="session")
def speech(data):
    """Six seconds of read speech at 16 kHz."""
    x, rate = soundfile.read(data / "more_speech/libri-1088-134315-0000.wav", dtype="float32")
    assert rate == 16000
    return x[:96000]


@pytest.fixture
def check_derivatives(request):
    """Holds derivatives in all arguments against finite differences, in float64.

    It checks forward mode, reverse mode, and forward over reverse. With `every_mode`, and in
    `make test-all`, it checks the other three ways to a second derivative too. All are one program,
    in which XLA compiles what they share once.
    """

    def check(fn, args, every_mode=False, step=1e-7):
        args = tuple(map(np.asarray, args))
        direction = tuple(noise(*v.shape, seed=5, dtype=float).astype(v.dtype) for v in args)
        every_mode = every_mode or request.config.getoption("thorough")

        def loss(args):
            return sum(loss_of(lambda y: y)(y) for y in jax.tree.leaves(fn(*args)))

        def along(gradient):
            return sum((g * d).sum().real for g, d in zip(gradient, direction, strict=True))

        def forward(fn):
            return lambda args: jax.jvp(fn, (args,), (direction,))[1]

        @jax.jit
        def derivatives(args):
            point, (slope, bend) = jax.jvp(jax.value_and_grad(loss), (args,), (direction,))
            slopes, bends, curvatures = [slope, along(point[1])], [bend], [along(bend)]
            if every_mode:
                bends.append(jax.grad(forward(loss))(args))
                bends.append(jax.grad(lambda args: along(jax.grad(loss)(args)))(args))
                curvatures.append(forward(forward(loss))(args))
            return point, slopes, bends, curvatures

        def flat(tree):
            return np.concatenate([np.ravel(v) for v in jax.tree.leaves(tree)])

        def moved(by):
            return tuple(v + by * d for v, d in zip(args, direction, strict=True))

        _, slopes, bends, curvatures = derivatives(args)
        after, before = (flat(derivatives(moved(by))[0]) for by in (step, -step))
        rise, *change = (after - before) / (2 * step)
        np.testing.assert_allclose(slopes, rise.real, 1e-5, 1e-5)
        for bend in bends:
            np.testing.assert_allclose(flat(bend), change, atol=1e-5 * max(np.abs(change).max(), 1))
        np.testing.assert_allclose(curvatures, curvatures[0], 1e-9, 1e-9)

    return check


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def s3():
    with s3_server() as server:
        yield server
