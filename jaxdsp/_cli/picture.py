"""Draws a sample of a feature folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxdsp import plot
from jaxdsp._cli.settings import Settings, recipe_of
from jaxdsp._core.text import printable
from jaxdsp._io.atomic import replacing

_MOST_PANELS = 6


def draw(root: Path, outputs: Sequence[str], settings: Settings) -> Path:
    """Writes `features.png` with a few outputs, evenly spread, and returns its path."""
    from matplotlib.figure import Figure

    picked = np.linspace(0, len(outputs) - 1, min(len(outputs), _MOST_PANELS)).astype(int)
    figure = Figure(figsize=(10, 0.6 + 1.6 * len(picked)), layout="constrained")
    panels = figure.subplots(len(picked), squeeze=False)[:, 0]
    recipe, rate = recipe_of(settings), settings["sample_rate"]
    for axes, output in zip(panels, (outputs[i] for i in picked), strict=True):
        features = np.load(root / output, mmap_mode="r")
        if recipe.transform:
            plot.spectrogram(features, rate, recipe.hop, y_axis=None, colorbar="", ax=axes)
            axes.set_ylabel("band")
        else:
            plot.waveform(features, rate, ax=axes)
        title = printable(output)
        axes.set_title(f"{title}  {features.shape}", loc="left", fontsize=10, parse_math=False)
        axes.set_xlabel("time (s)" if axes is panels[-1] else "")
    with replacing(path := root / "features.png") as partial:
        figure.savefig(partial, format="png", dpi=110)
    return path
