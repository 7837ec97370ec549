"""Writes docs/reference.md from the docstrings."""

import inspect
import re
import textwrap
from pathlib import Path

from tools.public import members, parameters

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"

_INTRODUCTION = """\
# API reference

`make reference` generates this page from the docstrings. Names follow `import jaxdsp as dsp`; the
examples also use `jax`, `jax.numpy as jnp` and `numpy as np`. A signal is an array or a `Padded`.
"""
_TOPICS = {
    "_core": "Variable length",
    "_bucketing": "Variable length",
    "_spectral": "Spectra",
    "_filters": "Filters",
    "_design": "Filters",
    "_convolution": "Filters",
    "_resampling": "Resampling",
    "_analysis": "Analysis",
    "_effects": "Effects",
    "_kernels": "Installation",
}


def _markdown(docstring: str) -> str:
    """Converts Google-style sections."""
    text, *sections = re.split(r"^([A-Z][a-z]+):\n", docstring + "\n", flags=re.MULTILINE)
    blocks = [text.strip()]
    for title, indented in zip(sections[::2], sections[1::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if title == "Example":
            blocks.append(f"```pycon\n{body}\n```")
        elif title in ("Args", "Attributes"):
            items = re.sub(r"^(\S+):", r"- `\1`:", body, flags=re.MULTILINE)
            blocks.append(items if title == "Args" else f"{title}:\n\n{items}")
        else:
            blocks.append(f"**{title}:** {body}")
    return "\n\n".join(blocks)


def render() -> str:
    """The whole page."""
    entries: dict[str, list[str]] = {topic: [] for topic in _TOPICS.values()}
    links: dict[str, list[str]] = {topic: [] for topic in entries}
    topic = ""
    for name, member in members():
        if name.startswith("host.") or member is None:
            continue  # Each is described under its own name, or by scipy.
        text = _markdown(inspect.getdoc(member) or "")
        if inspect.ismodule(member):
            topic = f"`{name}` module"
            entries[topic], links[topic] = [text], []
            continue
        if "." not in name:
            topic = _TOPICS[member.__module__.split(".")[1]]
        call = textwrap.fill(name + parameters(member), 100, subsequent_indent="    ")
        entries[topic].append(f"### `{name}`\n\n```\n{call}\n```\n\n{text}")
        links[topic].append(f"[{name}](#{name.replace('.', '').lower()})")
    links["`host` module"] = ["[every array function, on NumPy](#host-module)"]
    index = "\n".join(f"- **{topic}:** {', '.join(listed)}" for topic, listed in links.items())
    parts = ("\n\n".join([f"## {topic}", *listed]) for topic, listed in entries.items())
    return "\n\n".join([_INTRODUCTION.strip(), index, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
