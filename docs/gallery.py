"""A Sphinx extension that runs the gallery's examples, and adds their pictures and sounds."""

import contextlib
import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from sphinx.application import Sphinx

_EXAMPLE = re.compile(r"(?ms)^## (?P<title>.*?)$(?P<words>.*?)^```python\n(?P<code>.*?)^```")
_FOLDER = "_gallery"


def _name_of(title: str) -> str:
    """It is also the anchor of the heading."""
    return title.lower().replace(" ", "-")


def _illustrated(example: re.Match[str], scope: dict[str, Any], folder: Path) -> str:
    """Runs an example in the folder. Its figure, and each sound that it saves, precede its code."""
    title, code, before = example["title"], example["code"], set(folder.glob("*.mp3"))
    with contextlib.chdir(folder), plt.rc_context({"figure.constrained_layout.use": True}):
        exec(code, scope)
        plt.gcf().set_size_inches(7, 3.2)
        plt.savefig(f"{_name_of(title)}.png", dpi=130)
        plt.close("all")
    media = [f'<img src="{_FOLDER}/{_name_of(title)}.png" alt="{title}">']
    for sound in sorted(set(folder.glob("*.mp3")) - before):
        player = f'<audio controls preload="metadata" src="{_FOLDER}/{sound.name}"></audio>'
        media.append(f'<p class="sound">{player} {sound.name}</p>')
    return f"## {title}{example['words']}<div>{''.join(media)}</div>\n\n```python\n{code}```"


def _fill_in(app: Sphinx, page: str, source: list[str]) -> None:
    if page != "index":
        return
    (folder := app.outdir / _FOLDER).mkdir(parents=True)
    plt.switch_backend("agg")
    cards = "".join(
        f'<a href="#{name}"><img src="{_FOLDER}/{name}.png" alt="">{example["title"]}</a>'
        for example in _EXAMPLE.finditer(source[0])
        for name in [_name_of(example["title"])]
    )
    scope: dict[str, Any] = {}
    text = _EXAMPLE.sub(lambda example: _illustrated(example, scope, folder), source[0])
    source[0] = text.replace("<!-- thumbnails -->", f'<div class="thumbnails">{cards}</div>')


def setup(app: Sphinx) -> None:
    """Sphinx calls this."""
    app.connect("source-read", _fill_in)
