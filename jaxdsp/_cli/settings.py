"""What `jaxdsp features` computes: checked options, and the front end that they describe."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxdsp as dsp
from jaxdsp._core import checks
from jaxdsp._core.track import Signal

Settings = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Preset:
    """The options that a preset takes, with their defaults, and its features."""

    defaults: Settings
    features: Callable[..., Signal]
    fixed: Settings = dataclasses.field(default_factory=dict)


def _mel(x: Signal, *, scale: str, **options: Any) -> Signal:
    mel = dsp.melspectrogram(x, **options)
    if scale == "db":
        to_db = dsp.amplitude_to_db if options["power"] == 1 else dsp.power_to_db
        return to_db(mel, top_db=None)
    return mel.map(lambda v: jax.numpy.log(jax.numpy.maximum(v, 1e-10))) if scale == "log" else mel


PRESETS = {
    "whisper": Preset(
        {"n_mels": 80}, dsp.presets.whisper, {"sample_rate": 16000, "hop_length": 160}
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
    jax.eval_shape(frontend(settings), dsp.Padded(np.zeros(1024, np.float32), 1024))
    return settings


def frontend(settings: Settings) -> Callable[[Signal], Signal]:
    """The function from audio at the target rate to features."""
    preset, rate = PRESETS[settings["preset"]], settings["sample_rate"]

    def features(x: Signal) -> Signal:
        if settings["highpass"] is not None:
            x = dsp.highpass_biquad(x, rate, settings["highpass"])
        if settings["lowpass"] is not None:
            x = dsp.lowpass_biquad(x, rate, settings["lowpass"])
        return preset.features(x, **{name: settings[name] for name in preset.defaults})

    return features
