"""Runs scipy's installed filter tests on jaxdsp. docs/differences.md explains each failure."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

SELECTED = "(LinearFilter or LFilterZI or FiltFilt or SOSFilt or test_lfilter) and not Resample"
ROUNDING = r".*Max absolute difference among violations: [\d.]+e-(0[7-9]|1\d)\n.*"
# A failure is excused only if both its name and its message are as given here.
KNOWN = {
    r"TestLinearFilterComplex\w+\..*|TestSOSFilt\.\w+\[numpy-complex\d+\]": (
        r"TypeError: (b|a|x|sos|zi) must be real, got dtype complex\d+"
    ),
    r"TestFiltFilt\.test_gust_scalars\[numpy\]|\.test_filtfilt_gust(\[numpy\])?": (
        r"TypeError: filtfilt\(\) got an unexpected keyword argument 'method'"
    ),
    r"(TestLinearFilter\w+\.test_invalid_params|TestLFilterZI\.test_exceptions)\[numpy\]": (
        r"Failed: DID NOT RAISE .*ValueError.*"
    ),
    r"\.test_lfilter_notimplemented_input\[numpy\]": r"Failed: DID NOT RAISE .*NotImplementedE.*",
    r"TestSOSFilt\.test_bad_zi_shape\[numpy-float\d+\]": r".*Regex pattern.*'sos must have a0",
    r"TestLinearFilterFloatExtended\.test_empty_zi\[numpy\]": r".*'float64'\) == dtype\('float128",
    r"Test(SOS)?FiltFilt\.test_basic\[numpy\]": r".*dtypes do not match.*float32.*float64.*",
    r"TestSOSFilt\.test_(initial_conditions_3d_axis1|sosfilt_zi(_2)?)\[numpy-float32\]": ROUNDING,
}


def excuse(name, message):
    for names, messages in KNOWN.items():
        if re.fullmatch(names, name) and re.match(messages, message, re.DOTALL):
            return names
    return None


@pytest.mark.native
def test_only_the_known_differences_fail(tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "scipy_adapter", "-p", "no:cacheprovider"]
    command += ["-o", f"pythonpath={Path(__file__).parent}", "--junitxml=report.xml", "--tb=line"]
    command += ["-k", SELECTED, "--pyargs", "scipy.signal.tests.test_signaltools"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    cases = list(ElementTree.parse(tmp_path / "report.xml").iter("testcase"))
    failures = {
        f"{''.join(re.findall(r'Test[A-Z].*', case.get('classname')))}.{case.get('name')}": found
        for case in cases
        for found in [
            f"{o.get('message')}\n{o.text}" for o in case if o.tag in ("failure", "error")
        ]
    }
    assert {name: message for name, message in failures.items() if not excuse(name, message)} == {}
    assert {excuse(*failure) for failure in failures.items()} == set(KNOWN)
    assert sum(len(case) == 0 for case in cases) >= 173


def test_a_wrong_value_is_not_excused():
    message = "AssertionError: \nNot equal\nMax absolute difference among violations: {}\nMax rel"
    name = "TestSOSFilt.test_sosfilt_zi[numpy-float32]"
    assert excuse(name, message.format("5.9e-08"))
    assert not excuse(name, message.format("0.25"))
    assert not excuse("TestFiltFilt.test_basic[numpy]", message.format("5.9e-08"))
