"""Gives the docstrings' examples their imports, and a scratch folder to write in."""

from pathlib import Path
from typing import Any

import jax
import matplotlib
import numpy as np
import pytest

import jaxdsp

jax.config.update("jax_num_cpu_devices", 2)
matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _doctest_setting(request: pytest.FixtureRequest, doctest_namespace: dict[str, Any]) -> None:
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(dsp=jaxdsp, jax=jax, jnp=jax.numpy, np=np)
        folder: Path = request.getfixturevalue("tmp_path")
        request.getfixturevalue("monkeypatch").chdir(folder)
