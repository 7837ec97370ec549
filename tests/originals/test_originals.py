"""Checks against the original programs. Run with `make test-originals`."""

import auraloss
import librosa
import numpy as np
import pytest
import soxr
import torch
import torchaudio
import transformers
from support import assert_close, noise

import jaxdsp as dsp


@pytest.fixture
def speech(recordings):
    return [x for x, rate in recordings.values() if rate == 16000]


@pytest.mark.parametrize("n_mels", [80, 128])
def test_whisper_features_match_transformers(speech, n_mels):
    extractor = transformers.WhisperFeatureExtractor(feature_size=n_mels)
    expected = extractor(speech, sampling_rate=16000, return_tensors="np").input_features
    ours = dsp.presets.whisper(dsp.pad_to_bucket(speech), n_mels=n_mels, pad_to=480_000).data
    print(np.abs(ours - expected).max())
    np.testing.assert_allclose(ours, expected, atol=1e-4, rtol=0)


def test_whisper_tiny_hears_the_same_words(data):
    processor = transformers.WhisperProcessor.from_pretrained("openai/whisper-tiny")
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    x, rate = dsp.io.load(data / "speech/jfk.flac", mono=True)
    ours = dsp.presets.whisper(dsp.resample(x, rate, 16000), pad_to=480_000)
    own = processor(soxr.resample(x[0], rate, 16000), sampling_rate=16000, return_tensors="np")
    tokens = model.generate(torch.tensor(np.concatenate([ours, own.input_features])), language="en")
    first, second = processor.batch_decode(tokens, skip_special_tokens=True)
    print(first)
    assert first == second
    assert "my fellow americans" in first.lower()


def test_hifigan_matches_its_steps_in_torch(speech):
    x = torch.nn.functional.pad(torch.tensor(speech[0])[None], (384, 384), "reflect")[0]
    spectrum = torch.stft(
        x, 1024, 256, window=torch.hann_window(1024), center=False, return_complex=True
    )
    filters = torch.tensor(librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, fmax=8000))
    expected = (filters @ (spectrum.abs() ** 2 + 1e-9).sqrt()).clamp(1e-5).log()
    np.testing.assert_allclose(dsp.presets.hifigan(speech[0]), expected, atol=2e-3)


def test_losses_match_auraloss(speech):
    y = speech[0][:48000]
    x = 0.8 * y + 0.01 * noise(48000)
    pair = torch.tensor(x)[None, None], torch.tensor(y)[None, None]
    assert_close(
        dsp.losses.multi_resolution_stft(x, y), auraloss.freq.MultiResolutionSTFTLoss()(*pair), 1e-4
    )
    assert_close(dsp.losses.si_sdr(x, y), auraloss.time.SISDRLoss()(*pair), 1e-4)

    def log_mel(v, scale):
        options = {"n_mels": 5 * scale, "power": 1, "norm": "slaney", "mel_scale": "slaney"}
        mel = torchaudio.transforms.MelSpectrogram(
            16000, 32 * scale, hop_length=8 * scale, **options
        )
        return mel(v).clamp(1e-5).log10()

    expected = sum((log_mel(pair[0], 2**i) - log_mel(pair[1], 2**i)).abs().mean() for i in range(7))
    assert_close(dsp.losses.multi_scale_mel(x, y, 16000), expected, 1e-4)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        *(
            (name, (900.0,))
            for name in ("lowpass", "highpass", "bandpass", "bandreject", "allpass", "band")
        ),
        *(
            ("equalizer", (900.0, 4.0)),
            ("bass", (4.0,)),
            ("treble", (4.0,)),
            ("deemph", ()),
            ("riaa", ()),
        ),
    ],
)
@pytest.mark.parametrize("rate", [44100, 48000])
def test_biquads_match_torchaudio(name, args, rate):
    x = 0.02 * noise(3000, dtype=float)
    expected = getattr(torchaudio.functional, f"{name}_biquad")(torch.tensor(x), rate, *args)
    assert_close(getattr(dsp, f"{name}_biquad")(x, rate, *args), expected)


def test_a_forked_torch_loader_on_host(data):
    source = dsp.data.AudioSource(data / "speech", sample_rate=16000)
    batches = dsp.data.BucketedBatches(source, max_samples=500_000, seed=0)
    expected = [np.asarray(dsp.presets.whisper(batch).data) for _, batch in batches]
    loader = torch.utils.data.DataLoader(
        batches,
        batch_size=None,
        collate_fn=lambda item: dsp.host.whisper(item[1]),
        num_workers=2,
        multiprocessing_context="fork",
        timeout=60,
    )
    for actual, wanted in zip(loader, expected, strict=True):
        assert_close(actual.data, wanted)
