"""Checks against the original programs. Run with `make test-originals`."""

import auraloss
import librosa
import numpy as np
import pytest
import soxr
import torch
import torchaudio
import transformers
from support import assert_close, error_db, noise, run_python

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


def test_ast_features_match_transformers(speech):
    expected = transformers.ASTFeatureExtractor()(speech, sampling_rate=16000).input_values
    ours = dsp.presets.ast(dsp.pad_to_bucket(speech)).data.mT
    np.testing.assert_allclose(ours, np.array(expected), atol=1e-3, rtol=0)


def test_nemo_features_match_those_of_parakeet_in_transformers(speech):
    made = transformers.ParakeetFeatureExtractor()(speech, sampling_rate=16000, return_tensors="np")
    ours = dsp.presets.nemo(dsp.pad_to_bucket(speech)).unpad()
    for row, theirs, mask in zip(ours, made.input_features, made.attention_mask, strict=True):
        np.testing.assert_allclose(row.T, theirs[mask == 1], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("size", "hop", "pad_end"), [(400, 160, False), (601, 99, True)])
def test_tf_logmel_matches_tensorflow(speech, size, hop, pad_end, tmp_path):
    # In a process of its own, since TensorFlow and PyTorch bring libraries that clash.
    np.save(file := tmp_path / "x.npy", speech[0])
    script = f"""
import sys, numpy as np, tensorflow as tf
S = abs(tf.signal.stft(np.load(sys.argv[1]), {size}, {hop}, pad_end={pad_end}))
weights = tf.signal.linear_to_mel_weight_matrix(64, S.shape[-1], 16000, 125, 7500)
np.save(sys.argv[1], tf.math.log(S @ weights + 0.001))
"""
    run_python(script, file)
    ours = dsp.presets.tf_logmel(speech[0], frame_length=size, frame_step=hop, pad_end=pad_end)
    np.testing.assert_allclose(ours.T, np.load(file), atol=1e-3, rtol=0)


def test_wav2vec2_hears_the_same_words(speech):
    processor = transformers.Wav2Vec2Processor.from_pretrained("facebook/wav2vec2-base-960h")
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    own = processor(speech[-1], sampling_rate=16000).input_values[0]
    logits = model(torch.tensor(np.stack([dsp.presets.wav2vec2(speech[-1]), own]))).logits
    first, second = processor.batch_decode(logits.argmax(-1))
    assert first == second
    assert "YOUNG MAN" in first


@pytest.mark.parametrize(("groups", "dilation"), [(1, 3), (2, 1), (6, 5)])
def test_conv1d_matches_torch(groups, dilation):
    x, kernels = noise(2, 6, 500), noise(12, 6 // groups, 7, seed=1)
    options = {"stride": 2, "padding": 4, "dilation": dilation, "groups": groups}
    expected = torch.nn.functional.conv1d(torch.tensor(x), torch.tensor(kernels), **options)
    assert_close(dsp.conv1d(x, kernels, **options), expected)


def test_the_beamformer_matches_torchaudio(speech):
    pair = np.stack([x[:64000] for x in speech[:2]])
    array = [[0.05 * i, 0, 0] for i in range(4)]
    heard = dsp.host.augment.room(0, pair, 16000, microphones=array, sources=True)
    sources = dsp.host.stft(heard + 1e-3 * heard.std() * noise(*heard.shape), 512, 128)
    # torchaudio adds absolute constants, which only a loud signal is far above.
    X, mask = 1e4 * sources.sum(0).astype(complex), abs(sources[0, 0]) / abs(sources[:, 0]).sum(0)
    F, masks = torchaudio.functional, (mask.astype(float), 1.0 - mask.astype(float))
    weights = F.mvdr_weights_souden(*(F.psd(torch.tensor(X), torch.tensor(m)) for m in masks), 1)
    expected = F.apply_beamforming(weights, torch.tensor(X)).numpy()
    spatial = dsp.host.spatial
    covariances = [spatial.covariance(X, m) for m in masks]
    found = spatial.beamform(spatial.mvdr(*covariances, reference=1), X)

    rounded = [c.astype(np.complex64) for c in covariances]
    weights = F.mvdr_weights_souden(*(torch.tensor(c.astype(complex)) for c in rounded), 1).numpy()
    errors = error_db(found, expected), error_db(dsp.spatial.mvdr(*rounded, reference=1), weights)
    print(errors)
    assert max(errors) < -100
