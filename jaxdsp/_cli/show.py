"""Draws one recording."""

from pathlib import Path

import numpy as np

from jaxdsp import host, io, plot
from jaxdsp._core.interrupts import stop_if_interrupted
from jaxdsp._core.text import printable
from jaxdsp._io.atomic import replacing
from jaxdsp._plotting.canvas import require_matplotlib
from jaxdsp._plotting.signals import YAxis

_COLUMNS = 2000
_RANGE_DB = 90


def show(
    file: Path, out: Path | None, scale: YAxis, offset: float, duration: float | None
) -> Path | None:
    """Opens a window, or writes the picture and returns its path if there is `out` or no screen."""
    require_matplotlib()
    from matplotlib import pyplot, ticker

    x, rate = io.load(file, offset=offset, duration=duration)
    n_fft = 2 ** max(round(np.log2(0.04 * rate)), 4)
    hop = max(x.shape[-1] // _COLUMNS, n_fft // 16)
    figure, (top, bottom) = pyplot.subplots(
        2, sharex=True, figsize=(11, 6), height_ratios=(1, 3), layout="constrained"
    )
    if scale == "mel":
        power = host.melspectrogram(x, rate, n_fft, hop, n_mels=min(n_fft // 8, 128), norm=None)
    else:
        power = host.spectrogram(x, n_fft, hop)
    # A full-scale sine under a Hann window peaks at n_fft / 4.
    levels = 10 * np.log10(np.maximum(power.mean(0) / (n_fft / 4) ** 2, 1e-20))
    peak = levels.max(initial=-_RANGE_DB, where=np.isfinite(levels))
    plot.spectrogram(levels, rate, hop, y_axis=scale, ax=bottom, vmin=peak - _RANGE_DB, vmax=peak)
    plot.waveform(x, rate, ax=top).set_xlabel("")
    bottom.xaxis.set_major_formatter(ticker.FuncFormatter(lambda t, _: f"{t + offset:g}"))
    name, channels = printable(file.name), len(x)
    facts = f"{rate} Hz, {channels} channel{'s' * (channels > 1)}, {x.shape[-1] / rate:.2f} s"
    top.set_title(f"{name}: {facts}", loc="left", parse_math=False)
    try:
        stop_if_interrupted()
        if out is None and figure.canvas.required_interactive_framework:
            pyplot.show()
            return None
        out = out or Path(file.name + ".png")
        with replacing(out) as partial:
            figure.savefig(partial, format=out.suffix[1:] or "png", dpi=110)
        return out
    finally:
        pyplot.close(figure)
