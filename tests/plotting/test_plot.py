import librosa
import numpy as np
import pytest
import scipy.signal
from click.testing import CliRunner
from matplotlib import image, pyplot
from support import noise, tone

import jaxdsp as dsp
from jaxdsp._cli.main import main


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def brightest(ax):
    """The centre of the mesh's highest cell."""
    mesh = ax.collections[0]
    row, column = np.unravel_index(mesh.get_array().argmax(), mesh.get_array().shape)
    return mesh.get_coordinates()[row : row + 2, column : column + 2].mean((0, 1))


@pytest.mark.parametrize(
    ("y_axis", "features", "options"),
    [
        ("hz", lambda x: dsp.spectrogram(x), {}),
        ("log", lambda x: dsp.spectrogram(x), {}),
        ("mel", lambda x: dsp.melspectrogram(x, 16000), {}),
        (
            "mel",
            lambda x: dsp.melspectrogram(x, 16000, fmin=500, fmax=3000, htk=True),
            {"fmin": 500, "fmax": 3000, "htk": True},
        ),
    ],
)
def test_a_burst_is_drawn_at_its_time_and_frequency(y_axis, features, options):
    x = tone(1760, 1, 32000) * np.exp(-(((np.arange(32000) - 20480) / 800) ** 2))
    ax = dsp.plot.spectrogram(features(x), 16000, 512, y_axis=y_axis, **options)
    np.testing.assert_allclose(brightest(ax), [1.28, 1760], rtol=0.012)
    ax.figure.canvas.draw()
    assert len(ax.figure.axes) == 2


def test_notes_are_named():
    C = abs(
        dsp.cqt(
            tone(librosa.note_to_hz("C5"), 1, 16000), 16000, fmin=110, n_bins=96, bins_per_octave=24
        )
    )
    ax = dsp.plot.spectrogram(C, 16000, 512, y_axis="note", fmin=110, bins_per_octave=24)
    ticks = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    assert brightest(ax)[1] == pytest.approx(ticks["C5"])


def test_a_long_waveform_keeps_its_peaks_on_the_given_axes():
    x = np.zeros(1_000_003)
    x[[500_001, -1]] = 0.9, -0.7
    ax = pyplot.subplots()[1]
    assert dsp.plot.waveform(dsp.Padded(np.append(x, 5), len(x)), 10_000, ax=ax) is ax
    outline = ax.collections[0].get_paths()[0].vertices
    assert len(outline) < 10_000
    np.testing.assert_allclose(outline[outline[:, 1].argmax()], [50, 0.9], atol=0.03)
    assert outline[:, 1].min() == pytest.approx(-0.7)


def test_filters_are_drawn_as_scipy_describes_them():
    sos, ba = (scipy.signal.cheby1(3, 1, 0.3, output=form) for form in ("sos", "ba"))
    for system in (sos, ba, dsp.Sections.from_sos(sos)):
        hz, gain = dsp.plot.frequency_response(system, 8000).lines[0].get_data()
        expected = 20 * np.log10(abs(scipy.signal.freqz(*ba, hz[:-20], fs=8000)[1]))
        np.testing.assert_allclose(gain[:-20], expected, atol=1e-3)
        _, zeros, poles = (
            line.get_xydata() @ [1, 1j] for line in dsp.plot.poles_zeros(system).lines
        )
        np.testing.assert_allclose(np.poly(poles), ba[1], atol=1e-9)
        np.testing.assert_allclose(zeros, [-1] * 3, atol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: dsp.plot.spectrogram(noise(2, 3, 4), 8000, 1),
            r"S must have shape \(bins, frames\)",
        ),
        (lambda: dsp.plot.spectrogram(1j * noise(3, 4), 8000, 1), "S must be real"),
        (lambda: dsp.plot.waveform(dsp.Padded(noise(2, 4), [1, 2]), 8000), "x must be one clip"),
        (lambda: dsp.plot.waveform(noise(4), 8000, ax="top"), "ax must be one matplotlib Axes"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("samples", [0, 5, 16000])
def test_show_writes_a_picture_without_a_screen(tmp_path, monkeypatch, samples):
    monkeypatch.chdir(tmp_path)
    dsp.io.save("$a_$.wav", 0.1 * noise(2, samples), 16000)
    result = CliRunner().invoke(main, ["show", "$a_$.wav"])
    assert (result.exit_code, result.output) == (0, "Wrote $a_$.wav.png\n")
    assert image.imread("$a_$.wav.png").std() > 0.05
    result = CliRunner().invoke(main, ["show", "missing.wav"])
    assert result.exit_code == 2
    assert "missing.wav" in result.output
