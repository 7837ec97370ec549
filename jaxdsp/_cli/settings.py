"""What `jaxdsp features` computes: checked options, and the front end that they describe."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxdsp import design
from jaxdsp._core import checks
from jaxdsp._core.track import Signal, Track
from jaxdsp._core.windows import checked_framing
from jaxdsp._filters.sections import Sections
from jaxdsp._kernels.framed import Analysis
from jaxdsp._presets.kaldi import FBANK_DEFAULTS, kaldi_mfcc_recipe, kaldi_recipe
from jaxdsp._presets.neural import hifigan_recipe, nemo_recipe, whisper_recipe
from jaxdsp._presets.recipe import Recipe
from jaxdsp._spectral.mel import shared_filters

Settings = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Preset:
    """The options that a preset takes, with their defaults, and what builds its recipe."""

    defaults: Settings
    build: Callable[..., Recipe]
    fixed: Settings = dataclasses.field(default_factory=dict)


def _mel(**o: Any) -> Recipe:
    double, power = np.dtype(np.float64), checks.positive("--power", o["power"])
    framing, window = checked_framing(
        o["n_fft"],
        o["hop_length"],
        o["win_length"],
        o["window"],
        o["center"],
        o["pad_mode"],
        double,
    )
    filters = shared_filters(
        o["sample_rate"], o["n_fft"], o["n_mels"], o["fmin"], o["fmax"], o["htk"], "slaney", double
    )

    def finish(mel: Track) -> Signal:
        if o["scale"] == "db":
            return 20 / power * np.log10(np.maximum(mel.data, max(1e-5**power, 1e-37)))
        return np.log(np.maximum(mel.data, 1e-10)) if o["scale"] == "log" else mel.data

    return Recipe(Analysis(framing, power), window, filters, finish)


def _kaldi_fbank(sample_rate: int, n_mels: int) -> Recipe:
    return kaldi_recipe(**FBANK_DEFAULTS | {"sample_rate": sample_rate, "num_mel_bins": n_mels})


def _kaldi_mfcc(sample_rate: int, n_mels: int) -> Recipe:
    own = {"sample_rate": sample_rate, "num_mel_bins": n_mels, "use_energy": True}
    return kaldi_mfcc_recipe(13, 22.0, **FBANK_DEFAULTS | own)


PRESETS = {
    "whisper": Preset({"n_mels": 80}, whisper_recipe, {"sample_rate": 16000}),
    "kaldi_fbank": Preset({"sample_rate": 16000, "n_mels": 23}, _kaldi_fbank),
    "kaldi_mfcc": Preset({"sample_rate": 16000, "n_mels": 23}, _kaldi_mfcc),
    "nemo": Preset(
        {"sample_rate": 16000, "n_fft": 512, "hop_length": 160, "win_length": 400, "n_mels": 80},
        nemo_recipe,
    ),
    "hifigan": Preset(
        {
            "sample_rate": 22050,
            "n_fft": 1024,
            "hop_length": 256,
            "win_length": None,
            "n_mels": 80,
            "fmin": 0.0,
            "fmax": 8000.0,
        },
        hifigan_recipe,
    ),
    "mel": Preset(
        {
            "sample_rate": 16000,
            "n_fft": 400,
            "hop_length": 160,
            "win_length": None,
            "window": "hann",
            "center": True,
            "pad_mode": "constant",
            "n_mels": 80,
            "fmin": 0.0,
            "fmax": None,
            "htk": False,
            "power": 2.0,
            "scale": "db",
        },
        _mel,
    ),
}


def checked_settings(
    preset: str, highpass: float | None, lowpass: float | None, **options: Any
) -> Settings:
    """Fills in defaults for options that are None, and refuses what could not be computed."""
    chosen = PRESETS[preset]
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in chosen.defaults and value != chosen.fixed.get(name):
            allowed = f"must be {chosen.fixed[name]}" if name in chosen.fixed else "cannot be set"
            raise ValueError(
                f"--{name.replace('_', '-')} {allowed} with --preset {preset}, got {value}; "
                "use --preset mel to choose it"
            )
    settings = {"preset": preset, "highpass": highpass, "lowpass": lowpass}
    settings |= chosen.fixed | chosen.defaults | given
    nyquist = checks.integer("--sample-rate", settings["sample_rate"], 1, 2**22) / 2
    for name, cutoff in (("--highpass", highpass), ("--lowpass", lowpass)):
        if cutoff is not None and not 0 < cutoff < nyquist:
            raise ValueError(f"{name} must be above 0 and below {nyquist:g} Hz, got {cutoff:g}")
    if highpass and lowpass and highpass >= lowpass:
        raise ValueError(f"--highpass must be below --lowpass ({lowpass:g}), got {highpass:g}")
    # Defaults that follow from other options are spelled out, so that equal settings compare equal.
    if "win_length" in settings and settings["win_length"] is None:
        settings["win_length"] = settings["n_fft"]
    if "fmax" in settings and settings["fmax"] is None:
        settings["fmax"] = nyquist
    recipe_of(settings)
    return settings


def recipe_of(settings: Settings) -> Recipe:
    """What turns audio at the target rate into features. Its `finish` runs on the host."""
    preset = PRESETS[settings["preset"]]
    return preset.build(**{name: settings[name] for name in preset.defaults})


def filter_of(settings: Settings) -> Sections | None:
    """The high-pass and low-pass that were asked for."""
    rate, kinds = settings["sample_rate"], {"highpass": design.highpass, "lowpass": design.lowpass}
    wanted = [make(rate, settings[name]) for name, make in kinds.items() if settings[name]]
    return design.cascade(*wanted) if wanted else None
