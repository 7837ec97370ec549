"""Runs scipy's installed filter tests on jaxdsp. docs/differences.md explains each failure."""

import re
import subprocess
import sys
from pathlib import Path

SELECTED = "(LinearFilter or LFilterZI or FiltFilt or SOSFilt or test_lfilter) and not Resample"
KNOWN = [
    r"(?i)complex.*must be real",
    r"gust.*unexpected keyword argument 'method'",
    r"(invalid_params|bad_zi_shape|notimplemented|ZI::test_exceptions).*(DID NOT RAISE|Regex)",
    r"Extended::test_empty_zi.*float128",
    r"(test_basic|test_sosfilt_zi_2).*(dtypes do not match|Not equal to tolerance)",
    r"(test_initial_conditions_3d_axis1|test_sosfilt_zi)\[numpy-float32",
]


def test_only_the_known_differences_fail(tmp_path):
    options = [
        "-p",
        "scipy_adapter",
        "-p",
        "no:cacheprovider",
        "-o",
        f"pythonpath={Path(__file__).parent}",
    ]
    command = [
        sys.executable,
        "-m",
        "pytest",
        *options,
        "--pyargs",
        "scipy.signal.tests.test_signaltools",
    ]
    command += ["-k", SELECTED, "-vv", "--tb=no", "-rfE"]
    report = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=False
    ).stdout
    failures = re.split(r"^(?:FAILED|ERROR) ", report, flags=re.MULTILINE)[1:]
    assert [f for f in failures if not any(re.search(k, " ".join(f.split())) for k in KNOWN)] == []
    assert int(re.findall(r"(\d+) passed", report)[-1]) >= 165
