"""Runs the benchmarks on one core and on all, and prints Markdown tables."""

import argparse
import os
import subprocess
import sys

import jaxdsp as dsp
from benchmarks import report, results
from benchmarks.sections import MAIN, SECTIONS


def _measure(names: list[str], cores: set[int], isa: str) -> None:
    """Every library sizes its pool by the cores that its process may use."""
    subprocess.run(
        [sys.executable, "-m", "benchmarks.results", *names],
        env=os.environ | {"JAXDSP_ISA": isa, "JAX_PLATFORMS": "cpu"},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        check=True,
    )


def main() -> None:
    """Runs the chosen benchmarks, or publishes the latest results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run the benchmarks whose names contain these")
    parser.add_argument("--publish", action="store_true", help="put the last results in the docs")
    options, cores = parser.parse_args(), os.sched_getaffinity(0)
    isa = str(dsp.build_info()["isa"])
    if options.publish:
        return report.publish(isa, len(cores))
    names = [name for section in SECTIONS.values() for name in section]
    names = [name for name in names if any(word in name for word in options.words or [""])]
    if not names:
        parser.error(f"no benchmark's name contains any of {options.words}")
    _measure(names, {max(cores)}, isa)
    _measure(names, cores, isa)
    print(results.setting(isa, len(cores)), report.table(names, isa, len(cores)), sep="\n\n")
    if isa == "avx512" and (narrower := [name for name in names if name in MAIN]):
        _measure(narrower, {max(cores)}, "avx2")
        print("", report.narrower_table(narrower), sep="\n")


if __name__ == "__main__":
    main()
