"""Writes the stubs in jaxdsp/host, which tell type checkers that `host` gives NumPy arrays.

Python's types cannot say "the same arguments and one more, with another result", so each signature
is rewritten from its function's source.
"""

import ast
import builtins
import inspect
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

from jaxdsp import host
from jaxdsp._signal.scipy_names import SCIPY_NAMES

STUBS = {
    Path(inspect.getfile(module)).with_suffix(".pyi"): module
    for module in (
        host,
        host.augment,
        host.fft,
        host.losses,
        host.metrics,
        host.room,
        host.signal,
        host.spatial,
        host.sequence,
        host.synth,
        host.wavelets,
    )
}
_THREADS = ast.arg("threads", ast.Name("int"))
_REWRITES = {
    "key: jax.Array": "key: int | np.random.Generator",
    "jax.Array": "np.ndarray",
    "SignalKind": "Kind",
    "Kind": "HostKind",
}
_HOMES = {"HostKind": "jaxdsp._boundary.padded", "overload": "typing"}


def _signatures(fn: Callable[..., object], module: ast.Module) -> Iterator[str]:
    found = [n for n in module.body if isinstance(n, ast.FunctionDef) and n.name == fn.__name__]
    for node in found[:-1] or found:
        assert node.returns is not None
        node.args.kwonlyargs.append(_THREADS)
        node.args.kw_defaults.append(ast.Constant(1))
        source = f"def {node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}: ..."
        source = re.sub(r"(-> .*)(?<!\.)\bArray\b", r"\1np.ndarray", source)
        for old, new in _REWRITES.items():
            source = source.replace(old, new)
        yield "@overload\n" * (len(found) > 1) + source


def _imports(source: str, module: ast.Module, module_name: str) -> set[str]:
    """Where the module has the names in `source` from."""
    imported = [n for n in module.body if isinstance(n, ast.ImportFrom)]
    homes = {alias.name: n.module for n in imported for alias in n.names} | _HOMES
    names = {n.id for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Name)}
    return {
        f"import {name}" if name == "math" else f"from {homes.get(name, module_name)} import {name}"
        for name in names - {*vars(builtins), "np"}
    }


def render(hosted: ModuleType) -> str:
    """A module's stub, before it is formatted."""
    imports, functions = {"import numpy as np"}, []
    for name in hosted.__all__:
        member = getattr(hosted, name)
        if name in SCIPY_NAMES:
            imports.add(f"from scipy.signal import {name}")
        elif inspect.isclass(member):
            imports.add("from typing import Any")
            functions.append(f"{name}: Any")
        elif inspect.ismodule(member):
            imports.add(f"from {member.__name__.rpartition('.')[0]} import {name}")
        elif member.__module__ != hosted.__name__:
            imports.add(
                f"from {member.__module__} import {member.__name__} as {name}".removesuffix(
                    f" as {member.__name__}"
                )
            )
        else:
            fn = inspect.unwrap(member)
            module = ast.parse(inspect.getsource(sys.modules[fn.__module__]))
            functions.append("\n".join(_signatures(fn, module)))
            imports |= _imports(functions[-1], module, fn.__module__)
    header = "# Written by `make stubs`.", *sorted(imports), f"__all__ = {hosted.__all__}"
    return "\n".join([*header, *functions])


if __name__ == "__main__":
    for path, stubbed in STUBS.items():
        path.write_text(render(stubbed))
    for command in (["check", "--fix-only"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--quiet", *STUBS], check=True)
