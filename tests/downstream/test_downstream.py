"""Libraries that were written for `scipy.signal`, run with `jaxdsp.signal` in its place."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import assert_close

HERE = Path(__file__).parent


def run(*arguments, folder):
    """Returns how many calls reached jaxdsp."""
    env = os.environ | {"PYTHONPATH": str(HERE)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    print(*done.stdout.splitlines()[-2:], sep="\n")
    return int(re.search(r"calls of jaxdsp: (\d+)", done.stdout)[1])


def test_obspys_own_filter_tests(tmp_path):
    tests = ["--pyargs", "obspy.signal.tests.test_filter"]
    assert run("-m", "pytest", "-p", "swap", "-p", "no:cacheprovider", *tests, folder=tmp_path) > 10


@pytest.mark.parametrize("name", ["ecg", "skin_and_breath", "pulse_and_muscle", "eeg"])
def test_a_pipeline_gives_what_it_does_with_scipy(name, tmp_path):
    assert run(HERE / "pipelines.py", name, "theirs.npz", folder=tmp_path) == 0
    assert run(HERE / "pipelines.py", name, "ours.npz", "swap", folder=tmp_path) > 2
    ours, theirs = (np.load(tmp_path / f"{whose}.npz") for whose in ("ours", "theirs"))
    for key, expected in theirs.items():
        assert ours[key].dtype == expected.dtype
        assert_close(ours[key], expected, 1e-8)
