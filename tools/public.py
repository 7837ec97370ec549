"""Lists the public interface, for the reference and for the test that keeps it from changing."""

import inspect
from collections.abc import Iterator
from typing import Any

import click

import jaxdsp
from jaxdsp._cli.main import main
from jaxdsp._signal.scipy_names import SCIPY_NAMES


def members() -> Iterator[tuple[str, Any]]:
    """Every public module, function, class, method and property, under its dotted name."""
    for name in sorted(jaxdsp.__all__, key=lambda n: inspect.ismodule(getattr(jaxdsp, n))):
        yield from _within(name, getattr(jaxdsp, name))


def _within(name: str, member: Any) -> Iterator[tuple[str, Any]]:
    yield name, member
    if inspect.ismodule(member):
        for inner in member.__all__:
            if name.endswith("signal") and inner in SCIPY_NAMES:
                yield f"{name}.{inner}", None  # Its signature is scipy's affair.
            else:
                yield from _within(f"{name}.{inner}", getattr(member, inner))
    elif inspect.isclass(member):
        for inner, value in vars(member).items():
            hidden = inner.startswith(("_", "tree_")) and inner != "__call__"
            if not hidden and (
                inspect.isfunction(value) or isinstance(value, property | classmethod)
            ):
                yield f"{name}.{inner}", getattr(member, inner)


def parameters(member: Any) -> str:
    """A callable's parameters and defaults in brackets, without annotations; else nothing."""
    if not callable(member):
        return ""
    listed = inspect.signature(member).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in listed if p.name != "self"]
    return str(inspect.Signature(bare)).replace("<class 'numpy.", "np.").replace("'>", "")


def signatures() -> list[str]:
    """One line for each public name, and for each option of each command."""
    lines = [name + parameters(member) for name, member in members()]
    lines.append("bucketed(...).warmup" + parameters(jaxdsp.bucketed(jaxdsp.stft).warmup))
    for name, command in main.commands.items():
        for option in command.params:
            choices = option.type.choices if isinstance(option.type, click.Choice) else [""]
            flags = "/".join(option.opts + option.secondary_opts)
            lines += [f"$ jaxdsp {name} {flags} {choice}".rstrip() for choice in choices]
    return lines
