"""What `jaxdsp features` computes: checked options, and the front end that they describe."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from jax.tree_util import Partial

from jaxdsp import design, presets
from jaxdsp._boundary import Track
from jaxdsp._boundary.track import IN_FLOAT64
from jaxdsp._core import checks
from jaxdsp._design.sections import Sections
from jaxdsp._folders.records import Settings
from jaxdsp._presets.extractors import ast_recipe, seamless_recipe, speecht5_recipe, wav2vec2_recipe
from jaxdsp._presets.kaldi import kaldi_mfcc_recipe, kaldi_recipe
from jaxdsp._presets.neural import hifigan_recipe, nemo_recipe, whisper_recipe
from jaxdsp._presets.recipe import Recipe
from jaxdsp._presets.tensorflow import tf_recipe
from jaxdsp._spectral.decibels import clamped_log
from jaxdsp._spectral.mel import checked_mel, melspectrogram


@dataclasses.dataclass(frozen=True)
class Preset:
    """A front end as the command line offers it.

    Attributes:
        build: Makes its recipe.
        arguments: All that `build` takes, with the defaults.
        flags: The argument that each option sets.
        fixed: Options that can have one value only.
    """

    build: Callable[..., Recipe]
    arguments: Mapping[str, Any]
    flags: Mapping[str, str]
    fixed: Settings = dataclasses.field(default_factory=dict)

    @property
    def defaults(self) -> Settings:
        """The default of each option."""
        return {flag: self.arguments[name] for flag, name in self.flags.items()}


def _mel(scale: str, **arguments: Any) -> Recipe:
    power = checks.positive("--power", arguments["power"])

    def finish(mel: Track) -> Track:
        if scale == "db":
            return Track(20 / power * np.log10(np.maximum(mel.data, max(1e-5**power, 1e-37))))
        return clamped_log(mel, 1e-10) if scale == "log" else mel

    return Recipe(checked_mel(IN_FLOAT64, arguments), Partial(finish))


def _ast(max_length: int, **arguments: Any) -> Recipe:
    return ast_recipe(max_length=checks.integer("--max-length", max_length, 0) or None, **arguments)


def _flags(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_FRAMES = "sample_rate n_fft hop_length win_length n_mels"
_KALDI = {"sample_rate": "sample_rate", "n_mels": "num_mel_bins"}
_TENSORFLOW = _KALDI | {
    "win_length": "frame_length",
    "hop_length": "frame_step",
    "fmin": "lower_edge_hertz",
    "fmax": "upper_edge_hertz",
}
_AT_16_KHZ = {"sample_rate": 16000}
_WHISPER = {name: checks.defaults(presets.whisper)[name] for name in ("n_mels", "pad_to")}
_FBANK = checks.defaults(presets.kaldi_fbank)
_SPEECH = {"sample_rate": 16000, "n_fft": 400, "hop_length": 160, "n_mels": 80, "scale": "db"}
PRESETS = {
    "whisper": Preset(whisper_recipe, _WHISPER, _flags("n_mels"), _AT_16_KHZ),
    "kaldi_fbank": Preset(kaldi_recipe, _FBANK, _KALDI),
    "kaldi_mfcc": Preset(
        kaldi_mfcc_recipe, {**_FBANK, **checks.defaults(presets.kaldi_mfcc)}, _KALDI
    ),
    "nemo": Preset(nemo_recipe, checks.defaults(presets.nemo), _flags(_FRAMES)),
    "hifigan": Preset(
        hifigan_recipe, checks.defaults(presets.hifigan), _flags(f"{_FRAMES} fmin fmax")
    ),
    "seamless_m4t": Preset(
        seamless_recipe, checks.defaults(presets.seamless_m4t), _flags("n_mels"), _AT_16_KHZ
    ),
    "speecht5": Preset(
        speecht5_recipe, checks.defaults(presets.speecht5), _flags("n_mels fmin fmax"), _AT_16_KHZ
    ),
    "wav2vec2": Preset(wav2vec2_recipe, {}, {}, _AT_16_KHZ),
    # The model takes 1024 frames, but a folder of features must not drop the rest of a recording.
    "ast": Preset(
        _ast,
        {**checks.defaults(presets.ast), "max_length": 0},
        _flags("n_mels max_length"),
        _AT_16_KHZ,
    ),
    "tf_logmel": Preset(tf_recipe, checks.defaults(presets.tf_logmel), _TENSORFLOW),
    "mel": Preset(
        _mel,
        {**checks.defaults(melspectrogram), **_SPEECH},
        _flags(f"{_FRAMES} fmin fmax window center pad_mode htk power scale"),
    ),
}


def described_default(option: str) -> str:
    """Lists the presets that take an option, grouped by their defaults, for `--help`."""
    takers: dict[Any, list[str]] = {}
    for name, preset in PRESETS.items():
        if option in preset.defaults:
            takers.setdefault(preset.defaults[option], []).append(name)
    follows = {"win_length": "the frame length", "fmax": "half the rate"}.get(option)
    listed = (
        f"{follows if value is None else format(value, 'g')} for {', '.join(names)}"
        for value, names in takers.items()
    )
    return f"  [default: {'; '.join(listed)}]"


def checked_settings(
    preset: str,
    highpass: float | None,
    lowpass: float | None,
    channel: int | None = None,
    audio_field: str | None = None,
    **options: Any,
) -> Settings:
    """Fills in defaults for options that are None, and refuses what could not be computed."""
    chosen = PRESETS[preset]
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in chosen.defaults and value != chosen.fixed.get(name):
            allowed = f"must be {chosen.fixed[name]}" if name in chosen.fixed else "cannot be set"
            owner = "ast" if name == "max_length" else "mel"
            raise ValueError(
                f"--{name.replace('_', '-')} {allowed} with --preset {preset}, got {value}; "
                f"use --preset {owner} to choose it"
            )
    settings = {"preset": preset, "highpass": highpass, "lowpass": lowpass}
    if channel is not None:  # A mix of all channels is stored with no such setting.
        settings["channel"] = checks.integer("--channel", channel, 0)
    if audio_field is not None:
        settings["audio_field"] = audio_field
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
    """What turns audio at the target rate into features. Its `finish` runs in NumPy."""
    preset = PRESETS[settings["preset"]]
    chosen = {name: settings[flag] for flag, name in preset.flags.items()}
    return preset.build(**{**preset.arguments, **chosen})


def filter_of(settings: Settings) -> Sections | None:
    """The high-pass and low-pass that were asked for."""
    rate, kinds = settings["sample_rate"], {"highpass": design.highpass, "lowpass": design.lowpass}
    wanted = [make(rate, settings[name]) for name, make in kinds.items() if settings[name]]
    return design.cascade(*wanted) if wanted else None
