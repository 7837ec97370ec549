"""What every picture starts from."""

import importlib.util
from typing import TYPE_CHECKING, Any

# matplotlib is not imported until something is drawn.
if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any


def require_matplotlib() -> None:
    """Raises if no picture could be drawn."""
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError("drawing needs matplotlib; run `pip install matplotlib`")


def checked_axes(ax: Axes | None, width: float = 8, height: float = 3) -> Axes:
    """`ax`, or the axes of a new figure of this size in inches."""
    require_matplotlib()
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    import matplotlib.axes

    if not isinstance(ax, matplotlib.axes.Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, got {ax!r:.80}")
    return ax
