"""Draws a sample of a feature folder."""

import io

import numpy as np

from jaxdsp import data, plot
from jaxdsp._cli.settings import recipe_of
from jaxdsp._core.text import printable
from jaxdsp._folders.records import WORK
from jaxdsp._io.source import PathLike
from jaxdsp._storage import locate

_MOST_PANELS = 6


def draw(folder: PathLike, format: str) -> str:
    """Writes a picture of a few examples, evenly spread, and returns its name in the folder."""
    from matplotlib.figure import Figure

    source = data.FeatureSource(folder)
    settings = source.settings
    picked = np.linspace(0, len(source) - 1, min(len(source), _MOST_PANELS)).astype(int)
    columns = 1 + (len(picked) == _MOST_PANELS)
    figure = Figure(figsize=(10, 0.4 + 1.4 * len(picked) / columns), layout="constrained")
    panels = figure.subplots(len(picked) // columns, columns, squeeze=False).ravel()
    recipe, rate = recipe_of(settings), settings["sample_rate"]
    for axes, index in zip(panels, picked, strict=True):
        features = source[index]
        if recipe.transform:
            plot.spectrogram(features, rate, recipe.hop, y_axis=None, colorbar="", ax=axes)
            axes.set_ylabel("band")
        else:
            plot.waveform(features, rate, ax=axes)
        title = printable(source.keys[index])
        axes.set_title(f"{title}  {features.shape}", loc="left", fontsize=10, parse_math=False)
        axes.set_xlabel("time (s)" if axes in panels[-columns:] else "")
    figure.savefig(image := io.BytesIO(), format="png", dpi=110)
    # pyarrow would take any other name for that of a Parquet file.
    root, name = locate(folder), "features.png" if format == "npy" else "_features.png"
    (root / name).write(image.getvalue(), staging=root / WORK)
    return name
