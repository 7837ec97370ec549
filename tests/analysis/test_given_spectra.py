"""Features of a spectrogram that the caller has, against librosa's of the same."""

import functools

import jax
import librosa
import numpy as np
import pytest
from support import assert_close, nan_padded, noise

import jaxdsp as dsp

RATED = [
    *("melspectrogram", "mfcc", "chroma_stft", "onset_strength"),
    *("spectral_centroid", "spectral_bandwidth", "spectral_rolloff", "spectral_contrast"),
]


@pytest.mark.parametrize("n_fft", [1024, 1025])
@pytest.mark.parametrize("name", [*RATED, "spectral_flatness", "rms"])
def test_every_feature_takes_s(recordings, name, n_fft):
    x = recordings["solo-trumpet-06.hq.ogg"][0]
    clips = [abs(librosa.stft(x[:n], n_fft=n_fft)) for n in (20000, 9000)]
    # An even length is read from the shape.
    size = {"frame_length": n_fft} if name == "rms" else {"n_fft": n_fft} if n_fft % 2 else {}
    if name == "chroma_stft" and n_fft % 2:
        size["tuning"] = 0.1  # librosa would estimate it as if the length were even.
    ours, theirs = ({rate: 44100} if name in RATED else {} for rate in ("sample_rate", "sr"))
    reference = getattr(librosa.onset if name == "onset_strength" else librosa.feature, name)
    batch, feature = dsp.Padded(*nan_padded(clips, 90)), getattr(dsp, name)
    results = [
        feature(S=batch, **ours, **size),
        jax.jit(functools.partial(feature, **ours, **size))(S=batch),
        getattr(dsp.host, name)(None, S=batch, **ours, **size) if dsp.build_info()["isa"] else None,
    ]
    for result in filter(None, results):
        for row, S in zip(result.unpad(), clips, strict=True):
            assert_close(row, reference(S=S, **theirs, **size), 1e-4)


@pytest.mark.parametrize("bins", [84, 50])
def test_chroma_of_a_given_cqt(bins):
    C, options = abs(noise(bins, 9)), {"fmin": 55, "bins_per_octave": 24, "threshold": 3}
    assert_close(dsp.chroma_cqt(C=C, **options), librosa.feature.chroma_cqt(C=C, **options))


@pytest.mark.parametrize("bands", [7, 8])
def test_the_median_rise(bands, path):
    S = noise(2, bands, 30)
    expected = librosa.onset.onset_strength(S=S, aggregate=np.median)
    assert_close(dsp.onset_strength(S=S, aggregate=np.median), expected)


def test_rms_of_a_tiny_spectrum_keeps_its_scale():
    X = librosa.stft(noise(5000))
    assert_close(dsp.rms(S=X * np.float32(1e-24)), 1e-24 * librosa.feature.rms(S=X))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda S: dsp.mfcc(), "x must be given, or else S; got neither"),
        (lambda S: dsp.mfcc(S[0], 16000, S=S), "x must be given, or else S; got both"),
        (lambda S: dsp.spectral_centroid(S=S), "sample_rate must be a number, got None"),
        (lambda S: dsp.spectral_centroid(S=1j * S, sample_rate=8), "S must be real"),
        (lambda S: dsp.spectral_flatness(S=S[0]), r"S must have shape \(..., bins"),
        (lambda S: dsp.spectral_flatness(S=S, widow="hann"), "there is no argument 'widow'"),
        (lambda S: dsp.onset_strength(S=S[:0]), "S must have a bin or more"),
        (lambda S: dsp.rms(S=S), "S must have 1025 bins for frame_length=2048"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(abs(noise(33, 5)))
