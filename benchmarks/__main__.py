"""Prints a Markdown table. Arguments choose the benchmarks whose names contain them."""

import sys

import jaxdsp as dsp
from benchmarks import filters, resampling, spectra, training, workers

_MODULES = (spectra, filters, resampling, training, workers)


def main(words: list[str]) -> None:
    """Runs the chosen benchmarks."""
    print(", ".join(f"{name} {value}" for name, value in dsp.build_info().items()), end="\n\n")
    print("| work | jaxdsp | peer | peer's cost | ratio | target |\n|---|--:|---|--:|--:|--:|")
    for benchmark in (b for module in _MODULES for b in module.BENCHMARKS):
        name = f"{benchmark.__module__}.{benchmark.__name__}"
        if not words or any(word in name for word in words):
            for row in benchmark():
                target = f"{row.target:.3g}" if row.target else ""
                target += " (missed)" if row.ratio < row.target else ""
                print("|", " | ".join([*row[:4], f"{row.ratio:.2f}", target]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
