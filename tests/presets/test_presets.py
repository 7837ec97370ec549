import jax
import kaldi_native_fbank as knf
import librosa
import numpy as np
import pytest
import scipy.signal
import soxr
from support import nan_padded, noise

import jaxdsp as dsp

pytestmark = pytest.mark.cuda


def whisper_formula(x, filters):
    padded = np.pad(x.astype(float), 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:-1]
    power = np.abs(np.fft.rfft(frames * scipy.signal.get_window("hann", 400))) ** 2
    logs = np.log10(np.maximum(filters @ power.T, 1e-10))
    return (np.maximum(logs, logs.max() - 8) + 4) / 4


@pytest.fixture(scope="module")
def clips(recordings):
    return [soxr.resample(x, rate, 16000) for x, rate in recordings.values()]


@pytest.mark.parametrize("n_mels", [80, 128])
@pytest.mark.parametrize("pad_to", [None, 200_000])
def test_whisper_matches_its_formula(data, clips, n_mels, pad_to, path):
    filters = np.load(data / "whisper_mel_filters.npz")[f"mel_{n_mels}"]
    result = dsp.presets.whisper(
        dsp.Padded(*nan_padded(clips, 250_000)), n_mels=n_mels, pad_to=pad_to
    )
    for actual, x in zip(result.unpad(), clips, strict=True):
        x = x if pad_to is None else np.pad(x, (0, pad_to))[:pad_to]
        np.testing.assert_allclose(actual, whisper_formula(x, filters), rtol=0, atol=1e-4)


def test_whisper_lengths_agree_with_its_frames(path):
    clips = [noise(n) for n in (799, 800, 801)]
    assert [dsp.presets.whisper(x).shape[-1] for x in clips] == [4, 5, 5]
    assert dsp.presets.whisper(dsp.pad_to_bucket(clips)).lengths.tolist() == [4, 5, 5]


def kaldi_native(x, computer, options):
    options.frame_opts.dither = 0
    online = computer(options)
    online.accept_waveform(options.frame_opts.samp_freq, 32768 * x)
    online.input_finished()
    return np.array([online.get_frame(i) for i in range(online.num_frames_ready)]).T


def fbank_options(bins=23, snip=True, energy=False):
    options = knf.FbankOptions()
    options.mel_opts.num_bins, options.frame_opts.snip_edges, options.use_energy = (
        bins,
        snip,
        energy,
    )
    return options


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("test", (23, True, False)),
        ("test-40-no-snip-edges", (40, False, False)),
        ("test-with-energy", (23, True, True)),
        ("test-mfcc", None),
    ],
)
def test_kaldis_own_output_is_matched_as_well_as_by_kaldi_native_fbank(data, name, settings, path):
    x = dsp.io.load(data / "kaldi/test.wav")[0][0]
    rows = (data / f"kaldi/{name}.txt").read_text().replace("]", "").splitlines()[1:]
    expected = np.loadtxt(rows).T
    if settings is None:
        ours, theirs = dsp.presets.kaldi_mfcc(x), kaldi_native(x, knf.OnlineMfcc, knf.MfccOptions())
    else:
        ours = dsp.presets.kaldi_fbank(
            x, num_mel_bins=settings[0], snip_edges=settings[1], use_energy=settings[2]
        )
        theirs = kaldi_native(x, knf.OnlineFbank, fbank_options(*settings))
    assert np.abs(ours - expected).mean() < 1.5 * np.abs(theirs - expected).mean()
    assert np.abs(ours - expected).max() < 3 * np.abs(theirs - expected).max()


@pytest.mark.parametrize("snip", [True, False])
def test_kaldi_fbank_on_speech(recordings, snip, path):
    clips = [x for x, rate in recordings.values() if rate == 16000]
    result = dsp.presets.kaldi_fbank(
        dsp.Padded(*nan_padded(clips, 240_001)), num_mel_bins=80, snip_edges=snip, use_energy=True
    )
    for actual, x in zip(result.unpad(), clips, strict=True):
        error = np.abs(actual - kaldi_native(x, knf.OnlineFbank, fbank_options(80, snip, True)))
        assert error.mean() < 1e-4
        assert error.max() < 0.03


@pytest.mark.parametrize("window", ["hanning", "hamming", "blackman", "rectangular"])
def test_other_kaldi_options(window):
    options, x = knf.MfccOptions(), 0.1 * noise(3000)
    frame, options.use_energy = options.frame_opts, False
    frame.samp_freq, frame.frame_length_ms, frame.frame_shift_ms, frame.window_type = (
        8000,
        30,
        7,
        window,
    )
    frame.remove_dc_offset = frame.round_to_power_of_two = frame.snip_edges = False
    options.mel_opts.low_freq, options.mel_opts.high_freq = 100, -400
    ours = dsp.presets.kaldi_mfcc(
        x,
        8000,
        use_energy=False,
        frame_length=30,
        frame_shift=7,
        window_type=window,
        remove_dc_offset=False,
        round_to_power_of_two=False,
        snip_edges=False,
        low_freq=100,
        high_freq=-400,
    )
    np.testing.assert_allclose(ours, kaldi_native(x, knf.OnlineMfcc, options), atol=1e-3)


def test_kaldis_sample_scale_and_short_clips(path):
    features = dsp.presets.kaldi_fbank(np.round(3000 * noise(1600, dtype=float)) / 32768)
    assert features.shape == (23, 8)
    np.testing.assert_allclose(features[:3, 0], [14.706318, 15.337924, 17.916214], atol=1e-4)
    assert dsp.presets.kaldi_fbank(noise(399)).shape == (23, 0)


def test_dither_has_its_level_follows_its_key_and_ignores_padding():
    def energy(x, seed):
        return dsp.presets.kaldi_fbank(x, use_energy=True, dither=2.0, key=jax.random.key(seed))

    first = np.asarray(energy(np.zeros((2, 16000)), 0))
    assert np.exp(first[:, 0]).mean() == pytest.approx(399 * 4, rel=0.03)
    assert (first[0] != first[1]).all()
    assert (first != energy(np.zeros((2, 16000)), 1)).mean() > 0.99
    np.testing.assert_allclose(
        energy(dsp.Padded(np.zeros((2, 17000)), 16000), 0).unpad()[0], first, atol=1e-4
    )
    with pytest.raises(TypeError, match="key must be one key"):
        dsp.presets.kaldi_fbank(noise(500), dither=1.0)


def test_nemo_and_hifigan_match_their_formulas(clips, path):
    x = clips[2].astype(float)
    options = {"sr": 16000, "n_fft": 512, "hop_length": 160, "win_length": 400, "n_mels": 80}
    emphasised = scipy.signal.lfilter([1, -0.97], 1, x)
    logs = np.log(
        librosa.feature.melspectrogram(y=emphasised, window=np.hanning(400), **options) + 2.0**-24
    )[:, :-1]
    expected = (logs - logs.mean(1, keepdims=True)) / (logs.std(1, ddof=1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(dsp.presets.nemo(x), expected, atol=3e-4)

    power = (
        np.abs(librosa.stft(np.pad(x, 384, "reflect"), n_fft=1024, hop_length=256, center=False))
        ** 2
    )
    mel = librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, fmax=8000) @ np.sqrt(power + 1e-9)
    np.testing.assert_allclose(dsp.presets.hifigan(x), np.log(np.maximum(mel, 1e-5)), atol=2e-3)


def test_empty_kaldi_filters_warn():
    with pytest.warns(UserWarning, match="are empty; use a num_mel_bins below 301"):
        assert np.isfinite(dsp.presets.kaldi_fbank(noise(800), num_mel_bins=301)).all()
