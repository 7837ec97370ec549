"""Chooses which tests run and how, and gives the docstrings' examples their imports."""

import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import matplotlib
import numpy as np
import pytest

import jaxdsp

# Several workers share the GPU and the cores.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("XLA_FLAGS", "--xla_cpu_parallel_codegen_split_count=1")
jax.config.update("jax_num_cpu_devices", 2)
matplotlib.use("agg")


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the flags behind `make test-all` and `make test-gpu`."""
    parser.addoption("--slow", action="store_true", help="run the tests marked slow as well")
    parser.addoption("--thorough", action="store_true", help="check all ways, fully optimised")
    parser.addoption(
        "--results", type=Path, help="add each test's outcome to this file as it comes"
    )


def pytest_configure(config: pytest.Config) -> None:
    """Most of a run is compiling: programs are kept, and the quick run hardly optimises them."""
    jax.config.update("jax_compilation_cache_dir", str(config.rootpath / "build" / "test-programs"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # Processes that fill one cache at once corrupt it, and librosa then crashes on every later run.
    worker = os.environ.get("PYTEST_XDIST_WORKER", "main")
    os.environ["NUMBA_CACHE_DIR"] = str(config.rootpath / "build" / "test-numba" / worker)
    if not config.getoption("thorough"):
        if jax.__version_info__ < (0, 11):  # Its XLA still has the older emitters, thrice as quick.
            os.environ["XLA_FLAGS"] += " --xla_cpu_use_fusion_emitters=false"
        if jax.default_backend() == "cpu":
            os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    if (results := config.getoption("results")) and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Results(results))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Leaves out slow tests unless they are asked for, and native ones where nothing is built."""
    unwanted = [] if config.getoption("slow") else ["slow"]
    if "native" not in os.environ.get("JAXDSP_TEST_PATHS", "native"):
        unwanted.append("native")
    dropped = {item for item in items if any(map(item.get_closest_marker, unwanted))}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]
    # The tests of a file share traces, and those of tests/analysis share librosa's compilations.
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            group = "analysis" if item.path.parent.name == "analysis" else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish() -> None:
    """Tracing makes many small objects, and each collection would walk every module again."""
    gc.freeze()
    gc.set_threshold(100_000)


class _Results:
    """Writes outcomes at once, so that a run that is cut off still says what failed."""

    def __init__(self, file: Path) -> None:
        self.file = file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}\n")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            with self.file.open("a") as out:
                print(report.outcome, f"{report.duration:.1f}s", report.nodeid, file=out)
                if report.failed:
                    print(report.longreprtext, file=out)


@pytest.fixture(autouse=True)
def _optimisation(request: pytest.FixtureRequest) -> None:
    quick = "JAX_DISABLE_MOST_OPTIMIZATIONS" in os.environ
    wanted = request.node.get_closest_marker("optimised")
    jax.config.update("jax_disable_most_optimizations", quick and not wanted)


@pytest.fixture(autouse=True)
def _doctest_setting(
    request: pytest.FixtureRequest, doctest_namespace: dict[str, Any]
) -> Iterator[None]:
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    doctest_namespace.update(dsp=jaxdsp, jax=jax, jnp=jax.numpy, np=np)
    folder: Path = request.getfixturevalue("tmp_path")
    request.getfixturevalue("monkeypatch").chdir(folder)
    # The examples print every digit, and the last ones differ between devices.
    with jax.default_device(jax.devices("cpu")[0]):
        yield
