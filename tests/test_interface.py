"""What was released keeps working: names, arguments, defaults and flags."""

import ast
import hashlib
import inspect
import re
from pathlib import Path

import pytest

import jaxdsp as dsp
from tools import public

# The interface of commit 896e4fd. It is a record of the past, so it is never written again.
RECORD = Path(__file__).with_name("released_interface.txt")
RECORD_SHA256 = "e1697d420af18e34e6f385542eceefa2e4456f25d5a94bda1fef3829f6dbb223"
# Arguments whose defaults have changed since. Each has its upgrade step in the changelog.
CHANGED_DEFAULTS = {"phase_lock"}


def by_name(lines):
    """Each name's parameters in brackets, or "" if it has none."""
    parts = (line.removeprefix("bucketed(...).").partition("(") for line in lines)
    return {name: bracket + rest for name, bracket, rest in parts}


def parameters(brackets):
    """The positional parameters and the others, each as its name and its default or None."""
    args = ast.parse(f"def f{brackets}: ...").body[0].args
    positional = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    ordered, named = (
        [(p.arg, d and ast.unparse(d)) for p, d in zip(*pair, strict=True)]
        for pair in ((positional, defaults), (args.kwonlyargs, args.kw_defaults))
    )
    stars = {"*": args.vararg, "**": args.kwarg}
    return ordered, named + [(star, "") for star, present in stars.items() if present]


def breaches(released, current):
    """The ways in which a call that was right for one signature could go wrong with the other."""
    (was_ordered, was_named), (ordered, named) = parameters(released), parameters(current)
    old, new = dict(was_ordered + was_named), dict(ordered + named)
    if [name for name, _ in ordered[: len(was_ordered)]] != [name for name, _ in was_ordered]:
        yield "its positional arguments have changed"
    for name, default in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif default not in (None, new[name]) and name not in CHANGED_DEFAULTS:
            yield f"{name} has another default"
    yield from (f"{name} is new and required" for name in new.keys() - old if new[name] is None)


def test_the_record_is_that_of_the_release():
    assert hashlib.sha256(RECORD.read_bytes()).hexdigest() == RECORD_SHA256


def test_every_released_call_still_works():
    released, current = by_name(RECORD.read_text().splitlines()), by_name(public.signatures())
    assert released.keys() - current.keys() == set()
    found = {name: list(breaches(was, current[name])) for name, was in released.items() if was}
    assert {name: ways for name, ways in found.items() if ways} == {}


def test_each_changed_default_is_in_the_changelog():
    changelog = (Path(__file__).parents[1] / "CHANGELOG.md").read_text()
    assert all(f"`{name}=" in changelog for name in CHANGED_DEFAULTS)


@pytest.mark.parametrize(
    ("current", "count"),
    [
        ("(x, n=1, *, mode='a', more=0)", 0),
        ("(x, n=1, mode='a')", 0),
        ("(x, n=2, *, mode='a')", 1),
        ("(x, *, n=1, mode='a')", 1),
        ("(x, n=1)", 1),
        ("(x, n=1, *, mode='a', more)", 1),
    ],
)
def test_the_check_sees_each_kind_of_breach(current, count):
    assert len(list(breaches("(x, n=1, *, mode='a')", current))) == count


def test_the_package_has_no_other_public_names():
    assert {name for name in vars(dsp) if not name.startswith("_")} == set(dsp.__all__)


# `host` has the docstrings of the other modules, and `__call__` is described by its class.
MEMBERS = {
    name: member
    for name, member in public.members()
    if not name.startswith("host.") and not name.endswith("__call__")
}
FUNCTIONS = [name for name, m in MEMBERS.items() if inspect.isroutine(m)]
CLASSES = [name for name, m in MEMBERS.items() if inspect.isclass(m) and "Args:" in m.__doc__]


@pytest.mark.parametrize("name", FUNCTIONS + CLASSES)
def test_every_argument_is_explained(name):
    text = inspect.getdoc(MEMBERS[name]).partition("\nArgs:\n")[2].partition("\n\n")[0]
    arguments = [p for p in inspect.signature(MEMBERS[name]).parameters if p != "self"]
    assert re.findall(r"^    \**(\w+): \S", text, re.MULTILINE) == arguments


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_says_what_it_returns_and_has_an_example(name):
    text = inspect.getdoc(MEMBERS[name])
    returns_nothing = inspect.signature(MEMBERS[name]).return_annotation is None
    assert returns_nothing or re.search(r"^(Returns|Yields):$", text, re.MULTILINE)
    assert "\nExample:\n    >>> " in text


def test_host_has_an_example():
    assert ">>> " in dsp.host.__doc__


@pytest.mark.parametrize("name", FUNCTIONS)
def test_see_also_leads_to_names_that_exist(name):
    text = inspect.getdoc(MEMBERS[name]).partition("\nSee Also:\n")[2].partition("\n\n")[0]
    known = {*inspect.signature(MEMBERS[name]).parameters, "zi", "n", "max_samples"}
    scopes = "", *(name[: i + 1] for i, letter in enumerate(name) if letter == ".")
    for other in set(re.findall(r"`(?:jaxdsp\.)?([\w.]+)`", text)) - known:
        assert any(scope + other in MEMBERS for scope in scopes), other
