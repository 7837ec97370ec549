"""Runs benchmarks in this process, and keeps their rows under `build/results`."""

import dataclasses
import importlib
import json
import re
import sys
from importlib.metadata import distributions
from pathlib import Path

import jaxdsp as dsp
from benchmarks.harness import Row, threads

_FOLDER = Path(__file__).parents[1] / "build" / "results" / "benchmarks"
_LIBRARIES = (
    *("jax", "numpy", "scipy", "asrfront", "av", "kaldi-native-fbank", "korvax", "librosa"),
    *("mkl-fft", "pedalboard", "pyebur128", "pyfftw", "pyloudnorm", "sonara", "soundfile"),
    *("soxr", "torch", "torchaudio", "torchlpc", "transformers"),
)


def _path(name: str, isa: str, cores: int) -> Path:
    return _FOLDER / f"{isa}-{cores}" / f"{name}.json"


def rows(name: str, isa: str, cores: int) -> list[Row]:
    """What a benchmark last gave."""
    return [Row(**row) for row in json.loads(_path(name, isa, cores).read_text())]


def setting(isa: str, cores: int) -> str:
    """The machine and the versions that were last measured."""
    return json.loads(_path("setting", isa, cores).read_text())


def _describe(isa: str) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {d.name.lower().replace("_", "-"): d.version for d in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in _LIBRARIES if name in installed)
    return f"{model[1] if model else 'Processor'}, {threads()} cores, {isa}; {versions}."


def _measure(names: list[str]) -> None:
    isa = str(dsp.build_info()["isa"])
    (described := _path("setting", isa, threads())).parent.mkdir(parents=True, exist_ok=True)
    described.write_text(json.dumps(_describe(isa)))
    for name in names:
        print(f"{name}: {isa}, threads: {threads()}", file=sys.stderr)
        module, function = name.split(".")
        benchmark = getattr(importlib.import_module(f"benchmarks.{module}"), function)
        found = [dataclasses.asdict(row) for row in benchmark()]
        _path(name, isa, threads()).write_text(json.dumps(found))


if __name__ == "__main__":
    _measure(sys.argv[1:])
