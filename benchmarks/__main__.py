"""Prints a Markdown table, for AVX2 as well on a processor that has AVX-512."""

import argparse
import os
import subprocess
import sys

import jax

import jaxdsp as dsp
from benchmarks import (
    analysis,
    command_line,
    files,
    filters,
    music_and_speech,
    plain_calls,
    report,
    resampling,
    scaling,
    scipy_signal,
    small_calls,
    spectra,
    training,
    transforms,
    workers,
)

_MODULES = (
    *(spectra, transforms, filters, resampling, training, scipy_signal),
    *(analysis, music_and_speech, small_calls, plain_calls, scaling, workers, files, command_line),
)


def main() -> None:
    """Runs the chosen benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run the benchmarks whose names contain these")
    parser.add_argument("--publish", action="store_true", help="rewrite docs/benchmarks.md")
    jax.config.update("jax_default_device", jax.devices("cpu")[0])
    options, info = parser.parse_args(), dsp.build_info()
    lines = [", ".join(f"{name} {value}" for name, value in info.items()), "", report.HEADER]
    print(*lines, sep="\n")
    rows = []
    for benchmark in (b for module in _MODULES for b in module.BENCHMARKS):
        name = f"{benchmark.__module__}.{benchmark.__name__}"
        if not options.words or any(word in name for word in options.words):
            for row in benchmark():
                rows.append(row)
                lines.append(report.line(row))
                print(lines[-1], flush=True)
    if info["isa"] == "avx512" and "JAXDSP_ISA" not in os.environ:
        command = [sys.executable, "-m", "benchmarks", *options.words]
        narrower = subprocess.check_output(
            command, env=os.environ | {"JAXDSP_ISA": "avx2"}, text=True
        )
        lines += ["", narrower.rstrip()]
        print("", narrower, sep="\n", end="")
    if options.publish:
        report.publish("\n".join(lines), rows)


if __name__ == "__main__":
    main()
