"""The public interface is frozen. signatures.txt may gain lines and optional arguments only."""

import inspect
from pathlib import Path

import pytest

import jaxdsp as dsp
from tools import public

RECORD = Path(__file__).with_name("signatures.txt")


def test_the_interface_is_the_recorded_one():
    # After an addition: python -m tools.public > tests/signatures.txt
    assert public.signatures() == RECORD.read_text().splitlines()


def test_the_package_has_no_other_public_names():
    assert {name for name in vars(dsp) if not name.startswith("_")} == set(dsp.__all__)


@pytest.mark.parametrize(
    "name", [n for n, m in public.members() if inspect.isfunction(m) and n[0].islower()]
)
def test_every_function_has_an_example(name):
    documented = dsp.host if name.startswith("host.") else dict(public.members())[name]
    assert ">>> " in documented.__doc__
