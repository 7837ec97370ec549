"""The rules of docs/architecture.md about where code lives."""

import collections
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = {file: file.read_text() for file in (ROOT / "jaxdsp").rglob("*.py")}


def folders(parent, pattern):
    return {file.parent.name for file in (ROOT / parent).glob(f"*/{pattern}")}


def packages_that_match(pattern):
    found = (file for file, text in SOURCE.items() if re.search(pattern, text))
    return {file.relative_to(ROOT / "jaxdsp").parts[0] for file in found}


def test_an_operation_has_one_name_in_python_cpp_and_the_tests():
    operations = folders("jaxdsp/_ops", "op.py")
    assert operations == folders("tests/ops", "test_*.py")
    assert operations > folders("xla_ffi/ops", "*.cc") > folders("xla_ffi/ops", "*.cu")
    assert folders("xla_ffi/ops", "*.cu") == folders("xla_ffi/ops", "test_cuda.cc")


def test_no_folder_holds_more_than_20_source_files():
    cpp = (file for file in (ROOT / "xla_ffi").rglob("*") if file.suffix in (".cc", ".cu", ".h"))
    files = (file for file in (*SOURCE, *cpp) if file.name != "__init__.py")
    assert max(collections.Counter(file.parent for file in files).values()) <= 20


def test_only_the_boundary_asks_which_runtime_it_has():
    asks = r"isinstance\([^()]*Runtime\)|runtime is (not )?JAX|runtime\.threads|\.xp is "
    assert packages_that_match(asks) == {"_boundary"}


def test_jaxs_private_modules_are_not_used():
    assert not packages_that_match(r"jax\._src")
