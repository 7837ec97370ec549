"""Runs scipy's installed tests on `jaxdsp.signal`. docs/scipy.md explains each failure."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import scipy.signal

MODULES = [
    *("signaltools", "spectral", "short_time_fft", "upfirdn", "savitzky_golay", "peak_finding"),
    *("czt", "dltisys", "result_type", "ltisys", "splines", "bsplines"),
]
HAS_WHITTAKER = hasattr(scipy.signal, "whittaker_henderson")  # It came with scipy 1.18.
MODULES += ["whittaker"] * HAS_WHITTAKER
# The rest is ten thousand lengths of one convolution, and an optimiser that takes two minutes.
QUICK = ["-m", "not slow", "-k", "not test_filtfilt_gust"]

ACCEPTED = r"Failed: DID NOT RAISE "
ROUNDING = r".*Max absolute difference among violations: [\d.]+e-(0[6-9]|1\d)\n"
LONG = r"AssertionError: assert dtype\(.*(longdouble|float128|complex256)"
INTEGERS = r"AssertionError: dtypes do not match.\s*Actual: float64\s*Desired: int64"
# In 8 bits, the reference is the right value less a multiple of 256.
WRAPPED = r".*(Actual: int64\s*Desired: u?int8|among violations: (7936|8192)\n)"
EMPTY = r".*shapes \(1,\), \(3,\) mismatch.*DESIRED: array\(\[0, 5, 2\]\)"
# A failure is excused only if both its name and its message are as given here.
KNOWN = {
    "test_convolve_longdtype_input": LONG,
    "TestLinearFilter*Extended.test_empty_zi": LONG,
    "TestFFTConvolve.test_zero_rank": INTEGERS,
    "TestOAConvolve.test_zero_rank": INTEGERS,
    "TestOAConvolve.test_single_element": INTEGERS,
    "TestCorrelateReal.test_method": WRAPPED,
    "TestCorrelateReal.test_rank3_*": WRAPPED,
    "TestDecimate.test_float16_upcast": r"AssertionError: assert .*float32.* == .*float64",
    "TestLinearFilter*.test_invalid_params": ACCEPTED + ".*NotImplementedError",
    "test_lfilter_notimplemented_input": ACCEPTED,
    "TestMedFilt.test_invalid_dtypes": ACCEPTED,
    "TestEnvelope.test_envelope_invalid_parameters": ACCEPTED,
    "test_nonsense_size": ACCEPTED,
    "TestLombscargle.test_wrong_shape": ACCEPTED,
    "TestResample.test_basic": "TypeError: up must be an integer, got 'yo'",
    "TestDecimate.test_bad_args": "ValueError: q must be an integer, got 0.5",
    "test_0_rank_input": "ValueError: x must have shape",
    "TestFFTConvolve.test_fft_nan": "Failed: DID NOT WARN.*RuntimeWarning",
    "TestLombscargle.test_*_deprecation": "Failed: DID NOT WARN.*DeprecationWarning",
    "TestPeriodogram.test_empty_input*": EMPTY,
    "TestWelch.test_empty_input*": EMPTY,
    "TestCSD.test_empty_input*": EMPTY,
    "TestSTFT.test_roundtrip_float32": ROUNDING,
    "TestSTFT.test_roundtrip_scaling": ROUNDING,
    # tests/signal/test_smoothing.py has the right values, for a constant too.
    "TestSymIIR.test_symiir2": r".*Max absolute difference among violations: 0\.1",
}
if HAS_WHITTAKER:
    KNOWN |= {
        "test_whittaker_raises": "ValueError: order must be an integer, got 1.5",
        "test_whittaker_limit_infinity_penalty": f"Failed: DID NOT WARN.*UserWarning|{ROUNDING}",
    }
# These fail as well when the signals are traced.
WIDENED = r".*(dtype\('u?int64'\) == <class 'numpy.u?int\d+'>|Actual: u?int64\s*Desired: u?int)"
UNDER_JIT = {
    "TestCorrelateReal.test_*": WIDENED,
    "TestWelch.test_detrend_external*": r".*TracerArrayConversionError",
    "TestCSD.test_detrend_external*": r".*TracerArrayConversionError",
    "Test*.test_axis_rolling": ROUNDING,
    "TestPeak*.test_warnings": "Failed: DID NOT WARN.*RuntimeWarning",
    "test_whittaker_raise*": ACCEPTED,
}


def excuse(name, message, known=KNOWN):
    for names, messages in known.items():
        pattern = re.escape(names).replace(r"\*", r"\w*")
        if re.fullmatch(pattern, name) and re.match(messages, message, re.DOTALL):
            return names
    return None


def name_of(case):
    classes = re.findall(r"Test[A-Z]\w*", case.get("classname"))
    return ".".join([*classes, case.get("name").partition("[")[0]])


@pytest.mark.native
@pytest.mark.parametrize(
    ("selection", "known"),
    [
        pytest.param(QUICK, KNOWN, id="quick", marks=pytest.mark.each_jax),
        pytest.param([], KNOWN, id="all", marks=pytest.mark.slow),
        pytest.param([*QUICK, "--under-jit"], KNOWN | UNDER_JIT, id="jit", marks=pytest.mark.slow),
    ],
)
def test_only_the_known_differences_fail(selection, known, tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "scipy_adapter", "-p", "no:cacheprovider"]
    command += ["-o", f"pythonpath={Path(__file__).parent}", "--junitxml=report.xml", "--tb=line"]
    command += [f"--confcutdir={scipy.__path__[0]}", *selection, "--pyargs"]
    command += [f"scipy.signal.tests.test_{name}" for name in MODULES]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    cases = list(ElementTree.parse(tmp_path / "report.xml").iter("testcase"))
    failures = [
        (name_of(case), f"{outcome.get('message')}\n{outcome.text}")
        for case in cases
        for outcome in case
        if outcome.tag in ("failure", "error")
    ]
    passed = sum(len(case) == 0 for case in cases)
    print(f"{passed} of {passed + len(failures)} pass with scipy {scipy.__version__}")
    assert [failure for failure in failures if not excuse(*failure, known)] == []
    assert {excuse(*failure, known) for failure in failures} == set(known)
    assert passed >= max(2500, 0.95 * (passed + len(failures)))


def test_the_manual_names_each_of_them():
    page = (Path(__file__).parents[2] / "docs" / "scipy.md").read_text()
    assert set(re.findall(r"`((?:Test[\w*]+\.)?test_[\w*]+)`", page)) == {*KNOWN, *UNDER_JIT}


def test_a_wrong_value_is_not_excused():
    message = "AssertionError: \nNot equal\nMax absolute difference among violations: {}\nMax rel"
    assert excuse("TestSTFT.test_roundtrip_scaling", message.format("5.9e-16"))
    assert not excuse("TestSTFT.test_roundtrip_scaling", message.format("0.25"))
    assert not excuse("TestSTFT.test_roundtrip_real", message.format("5.9e-16"))
