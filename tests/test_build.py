"""The step of the build that fetches ducc0, given an archive that is not the pinned one."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "xla_ffi" / "cmake" / "ducc0.cmake"
NAME = "ducc0-" + re.search(r"set\(version (.*)\)", SCRIPT.read_text())[1]

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")


@pytest.mark.parametrize("offline", [False, True])
def test_another_archive_is_refused_before_its_code_runs(tmp_path, offline):
    source, trace = tmp_path / NAME, tmp_path / "ran"
    source.mkdir()
    (source / "backend.py").write_text(f"open({str(trace)!r}, 'w').close()")
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    archive = shutil.make_archive(tmp_path / "index" / NAME, "gztar", tmp_path, NAME)
    (build := tmp_path / "build").mkdir()
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path / "index")}
    result = subprocess.run(
        ["cmake", f"-DPython_EXECUTABLE={sys.executable}", "-P", SCRIPT],
        cwd=build,
        env=os.environ | settings | {"JAXDSP_DUCC0": archive if offline else ""},
        capture_output=True,
        text=True,
    )
    assert result.returncode
    assert re.search(r"SHA-256|sha256", result.stderr)
    assert not trace.exists()
    assert not (build / NAME).exists()
