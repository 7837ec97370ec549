"""Draws a sample of a feature folder."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxdsp._cli.settings import Settings, recipe_of
from jaxdsp._io.atomic import replacing

_MOST_PANELS = 6
_MOST_COLUMNS = 4000


def require_matplotlib() -> None:
    """Raises before any work is done if no picture could be drawn at its end."""
    if importlib.util.find_spec("matplotlib") is None:
        raise ValueError("drawing needs matplotlib; run `pip install matplotlib`")


def draw(root: Path, outputs: Sequence[str], settings: Settings) -> Path:
    """Writes `features.png` with a few outputs, evenly spread, and returns its path."""
    from matplotlib.figure import Figure

    picked = np.linspace(0, len(outputs) - 1, min(len(outputs), _MOST_PANELS)).astype(int)
    figure = Figure(figsize=(10, 0.6 + 1.6 * len(picked)), layout="constrained")
    panels = figure.subplots(len(picked), squeeze=False)[:, 0]
    for axes, output in zip(panels, (outputs[i] for i in picked), strict=True):
        features = np.load(root / output, mmap_mode="r")
        bins, frames = features.shape
        if frames:
            seconds = frames * recipe_of(settings).analysis.framing.hop / settings["sample_rate"]
            shown = features[:, :: -(-frames // _MOST_COLUMNS)]
            image = axes.imshow(
                shown, "magma", origin="lower", aspect="auto", extent=(0, seconds, 0, bins)
            )
            figure.colorbar(image, ax=axes, pad=0.01)
        title = output.encode(errors="replace").decode()
        axes.set_title(f"{title}  {features.shape}", loc="left", fontsize=10, parse_math=False)
        axes.set_ylabel("band")
    panels[-1].set_xlabel("seconds")
    with replacing(path := root / "features.png") as partial:
        figure.savefig(partial, format="png", dpi=110)
    return path
