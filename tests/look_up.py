"""Reads the manual's look-up tables, and holds them against the libraries that they are for."""

import functools
import importlib
import inspect
import re
from pathlib import Path

import jax
import numpy as np
from support import assert_close

DOCS = Path(__file__).parents[1] / "docs"


def rows(page):
    """Each row's module, the code in its first cell, and its second cell."""
    for section in (DOCS / page).read_text().split("\n## ")[1:]:
        for theirs, ours in re.findall(r"(?m)^\| (`.*`) \| (.+) \|$", section):
            yield section.split()[0], re.findall("`(.*?)`", theirs), ours


def lines(page):
    """The rows that set a line of ours beside a call of theirs."""
    return [(m, call, ours.strip("`")) for m, (call, *_), ours in rows(page) if "(" in call]


@functools.cache
def variables(page):
    exec(re.search(r"(?s)```python\n(.*?)```", (DOCS / page).read_text())[1], scope := {"jax": jax})
    return scope


def check_whole(page, modules):
    """The page names each public function of the modules once, and nothing else."""
    listed = [f"{m}.{code.partition('(')[0]}" for m, cell, _ in rows(page) for code in cell]
    public = [
        f"{module.__name__}.{name}"
        for module in modules
        for name in module.__all__
        if inspect.isroutine(inspect.unwrap(getattr(module, name)))
    ]
    assert sorted(listed) == sorted(public)


def check_ours_run(page):
    for *_, cell in rows(page):
        for code in re.findall(r"`((?:abs\()?(?:dsp|jnp|jax)\..*?)`", cell):
            assert eval(code, variables(page)) is not None


def check_line(page, module, call, line, convert=np.array):
    """`convert` makes an array into one of theirs."""
    ours = variables(page)
    arrays = {k: convert(v) for k, v in ours.items() if isinstance(v, np.ndarray | jax.Array)}
    name = call.partition("(")[0]
    function = getattr(importlib.import_module(module), name)
    results = eval(line, ours), eval(call, ours | arrays | {name: function})
    for found, expected in zip(*map(jax.tree.leaves, results), strict=True):
        assert_close(np.asarray(found) + 0.0, np.asarray(expected) + 0.0, 1e-4)
