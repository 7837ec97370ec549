"""`jaxdsp check`, on less work than it takes by itself."""

import itertools

import numpy as np
import pytest
from click.testing import CliRunner

from jaxdsp._cli import check, check_work
from jaxdsp._cli.main import main

pytestmark = [pytest.mark.native, pytest.mark.usefixtures("on_cpu")]


def run(monkeypatch, works):
    monkeypatch.setattr(check, "all_work", lambda *_: works)
    monkeypatch.setattr(check, "_SECONDS_PER_TIMING", 0)
    result = CliRunner().invoke(main, ["check"], catch_exceptions=False)
    header, _, *rows = (line.split(" | ") for line in result.output.splitlines()[2:])
    assert all(len(row) == len(header) for row in rows)
    return result.exit_code, [row[-1].removesuffix(" |") for row in rows]


def test_every_kernel_is_right(monkeypatch):
    assert run(monkeypatch, check_work.all_work(1, 100)) == (0, ["right"] * 12)


def test_a_wrong_value_fails_it_wherever_it_lies(monkeypatch):
    x = np.ones((3, 4), np.float32)
    faults = [lambda x: x, lambda x: x.at[2, 3].add(1e-4), lambda x: x.at[1, 0].set(np.nan)]
    works = map(check_work.Work, "abc", faults, itertools.repeat(faults[0]), [(x,)] * 3)
    assert run(monkeypatch, works) == (1, ["right", "WRONG", "WRONG"])
