"""The commands and their options."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import click

from jaxdsp._cli.check import check_kernels
from jaxdsp._cli.demo import synthesise
from jaxdsp._cli.features import connect, extract
from jaxdsp._cli.pipeline import Pipeline
from jaxdsp._cli.settings import PRESETS, checked_settings, described_default
from jaxdsp._cli.show import show as draw_recording
from jaxdsp._core.interrupts import stop_if_interrupted
from jaxdsp._core.text import printable
from jaxdsp._extraction.engine import FormatName, Request
from jaxdsp._extraction.share import Share
from jaxdsp._framing.extension import PadMode
from jaxdsp._plotting.canvas import require_matplotlib
from jaxdsp._plotting.signals import YAxis
from jaxdsp._runtime.info import build_info
from jaxdsp._storage import locate
from jaxdsp._storage.credentials import safe_to_show

_FOLDER = click.Path(file_okay=False, path_type=Path)


class _Refusal(click.ClickException):
    exit_code = 2


@contextlib.contextmanager
def _report_errors() -> Iterator[None]:
    """Turns the errors that a user can mend into one line, without a traceback."""
    try:
        stop_if_interrupted()
        yield
    except (ValueError, RuntimeError, OSError, ImportError) as error:
        raise _Refusal(str(error)) from error
    finally:
        stop_if_interrupted()


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            # The message may quote a file's name or a URL.
            error.message = safe_to_show(error.message)  # type: ignore[misc]
            raise


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="jaxdsp")
def main() -> None:
    """Fast signal processing for JAX."""


def _setting(flag: str, kind: type, summary: str, metavar: str | None = None) -> Any:
    """An option whose default depends on the preset."""
    default = described_default(flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, type=kind, metavar=metavar, help=summary + default)


@main.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The feature folder: a path or a URL.")
@click.option("--format", type=click.Choice(get_args(FormatName)), default="npy", show_default=True)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option("--preset", type=click.Choice(list(PRESETS)), default="whisper", show_default=True)
@_setting("--sample-rate", int, "Resample to this. The other presets need 16000.", "HZ")
@click.option("--highpass", metavar="HZ", type=float, help="Apply a second-order high-pass.")
@click.option("--lowpass", metavar="HZ", type=float, help="Apply a second-order low-pass.")
@click.option("--channel", metavar="N", type=int, help="Take this channel, from 0, and do not mix.")
@click.option("--audio-field", metavar="NAME", help="The tar suffix or Parquet column to decode.")
@click.option("--plot", is_flag=True, help="Draw a few results in DIR/features.png.")
@click.option("--shard", metavar="I/N", default="0/1", help="Do part I of N, counting from 0.")
@_setting("--n-mels", int, "Mel bands.")
@_setting("--n-fft", int, "Frame length.")
@_setting("--hop-length", int, "Step between frames.")
@_setting("--win-length", int, "Window length.")
@_setting("--max-length", int, "Crop or pad to so many frames; 0 for neither.")
@click.option("--window", metavar="NAME", help="mel: a scipy window.  [default: hann]")
@click.option("--center/--no-center", default=None, help="mel: centre frames.  [default: center]")
@click.option(
    "--pad-mode", type=click.Choice(get_args(PadMode)), help="mel: edges.  [default: constant]"
)
@_setting("--fmin", float, "Lowest frequency.", "HZ")
@_setting("--fmax", float, "Highest frequency.", "HZ")
@click.option("--htk/--slaney", default=None, help="mel: the mel scale.  [default: slaney]")
@click.option("--power", type=float, help="mel: 1 for magnitude, 2 for power.  [default: 2]")
@click.option(
    "--scale", type=click.Choice(["db", "log", "linear"]), help="mel: compression.  [default: db]"
)
def features(
    inputs: tuple[str, ...],
    out: str,
    format: FormatName,
    scheduler: str | None,
    plot: bool,
    shard: str,
    **options: Any,
) -> None:
    """Turn a corpus into log-mel features.

    An INPUT is the path or the fsspec URL of an audio file, a folder, a glob, a tar shard, a
    Parquet file or a NeMo manifest. Each recording is mixed to mono, resampled, filtered and saved
    as float32 (bins, frames): in DIR/<its key>.npy with a line in DIR/manifest.jsonl, or as a row
    of Parquet. Run the command again to resume, or to take in new and changed files.

    The exit status is 1 if some example failed, and 2 if the run as a whole could not go on.
    """
    with _report_errors():
        pipeline, share = Pipeline(checked_settings(**options)), Share.parse(shard)
        with connect(scheduler) as client:
            failures = extract(Request(pipeline, inputs, out, format, client, share=share), plot)
    sys.exit(1 if failures else 0)


@main.command()
@click.option("--out", metavar="DIR", type=_FOLDER, default="jaxdsp-demo", show_default=True)
def demo(out: Path) -> None:
    """Synthesise mixed recordings, make their features and draw them."""
    with _report_errors():
        require_matplotlib()
        locate(out)  # It refuses what was a URL, before that becomes a folder's name.
        synthesise(out / "audio")
        command = f"jaxdsp features {out / 'audio'} --out {out / 'features'} --highpass 60 --plot"
        click.echo(f"$ {printable(command)}")
        pipeline = Pipeline(checked_settings("whisper", 60.0, None))
        failures = extract(Request(pipeline, [out / "audio"], out / "features"), plot=True)
    sys.exit(1 if failures else 0)


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    metavar="IMAGE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a PNG, SVG or PDF.",
)
@click.option("--y-axis", type=click.Choice(["mel", "hz", "log"]), default="mel", show_default=True)
@click.option("--offset", metavar="SECONDS", type=float, default=0.0, help="Start here.")
@click.option("--duration", metavar="SECONDS", type=float, help="Draw this much.")
def show(
    file: Path, out: Path | None, y_axis: YAxis, offset: float, duration: float | None
) -> None:
    """Draw a recording's waveform and spectrogram.

    It opens a window. Without a screen it writes <the file's name>.png to the current folder.
    """
    with _report_errors():
        if written := draw_recording(file, out, y_axis, offset, duration):
            click.echo(f"Wrote {printable(written)}")


@main.command()
def check() -> None:
    """Hold the kernels against float64, and time them beside the portable path and plain JAX.

    It tries the CUDA kernels on an NVIDIA card, and the CPU's where JAX has no accelerator. The
    exit status is 1 if a value is wrong.
    """
    with _report_errors():
        passed = check_kernels()
    sys.exit(0 if passed else 1)


@main.command()
def info() -> None:
    """Print versions, the instruction set, the number of threads and any CUDA kernels."""
    with _report_errors():
        for name, value in build_info().items():
            click.echo(f"{name:<10} {'-' if value is None else value}")
