"""Writes jaxdsp/host.pyi, which tells type checkers that `host` gives NumPy arrays.

Python's types cannot say "the same arguments and one more, with another result", so each signature
is rewritten from its function's source.
"""

import ast
import builtins
import inspect
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from jaxdsp import host

STUB = Path(host.__file__).with_suffix(".pyi")
# For each overload: the type of `x`, and that of a result of the same kind.
_KINDS = ("ArrayLike", "np.ndarray"), ("Padded", "Padded")
_HEADER = f"""
# Written by `make reference`.
from typing import overload
import numpy as np
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._core.padded import Padded
__all__ = {host.__all__}
"""


def _overloads(fn: Callable[..., object], module: ast.Module) -> Iterator[str]:
    found = [n for n in module.body if isinstance(n, ast.FunctionDef) and n.name == fn.__name__]
    for node in found[:-1] or found:
        assert node.returns is not None
        arguments = ast.unparse(node.args) + ("," if node.args.kwonlyargs else ", *,")
        arguments = arguments.replace("key: jax.Array", "key: int | np.random.Generator")
        result = ast.unparse(node.returns).replace("jax.Array", "np.ndarray")
        for given, kind in _KINDS:
            signature = f"({arguments} threads: int = 1) -> {result}"
            signature = signature.replace("Kind | ArrayLike", given).replace("Kind", kind)
            yield f"@overload\ndef {node.name}{signature}: ..."


def _imports(source: str, module: ast.Module, module_name: str) -> set[str]:
    """Where the module has the names in `source` from."""
    imported = [n for n in module.body if isinstance(n, ast.ImportFrom)]
    homes = {alias.name: n.module for n in imported for alias in n.names}
    names = {n.id for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Name)}
    names -= {*vars(builtins), "np", "overload", "ArrayLike", "Padded"}
    return {f"from {homes.get(name, module_name)} import {name}" for name in names}


def render() -> str:
    """The stub, before it is formatted."""
    imports, functions = set(), []
    for name in host.__all__:
        fn = inspect.unwrap(getattr(host, name))
        module = ast.parse(inspect.getsource(sys.modules[fn.__module__]))
        functions.append("\n".join(_overloads(fn, module)))
        imports |= _imports(functions[-1], module, fn.__module__)
    return "\n".join([_HEADER.replace("__all__", "\n".join([*imports, "__all__"])), *functions])


if __name__ == "__main__":
    STUB.write_text(render())
    for command in (["check", "--fix-only"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--quiet", STUB], check=True)
