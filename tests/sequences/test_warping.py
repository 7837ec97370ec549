import jax
import librosa
import numpy as np
import pytest
import scipy.special
from support import assert_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp.sequence import dtw, soft_dtw

OPTIONS = [
    {},
    {"metric": "cosine", "subseq": True},
    {"metric": "cityblock", "global_constraints": True, "band_rad": 0.2},
    {
        "metric": "sqeuclidean",
        "step_sizes_sigma": np.array([[1, 1], [2, 1], [1, 2], [0, 3]]),
        "weights_mul": np.array([2, 1, 1.5, 4]),
        "weights_add": np.array([0, 0.1, 0.2, 1]),
    },
]


def assert_librosas(D, path, X, Y, **options):
    theirs, their_path = librosa.sequence.dtw(X, Y, **options)
    assert_close(D, theirs, 1e-6)
    np.testing.assert_array_equal(path.T, their_path)


@pytest.mark.parametrize("options", OPTIONS)
def test_two_readings_of_real_speech_get_librosas_path(speech, options):
    slower = dsp.host.time_stretch(speech, 0.8)
    X, Y = (np.float64(dsp.host.mfcc(x, 16000, 400, 160)) for x in (speech, slower))
    for pair in ((X, Y), (Y, X)):
        D, path = dtw(*pair, **options)
        assert_librosas(D, path.unpad()[0], *pair, **options)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("options", OPTIONS)
def test_a_jitted_batch_in_which_both_are_padded(options, path):
    # Frames repeat, so that there are ties.
    Xs, Ys = (
        [np.repeat(noise(3, n, seed=n, dtype=float), 2, -1) for n in ns] for ns in ((9, 4), (11, 6))
    )
    batch = dsp.Padded(*nan_padded(Xs, 30)), dsp.Padded(*nan_padded(Ys, 25))
    costs, paths = jax.jit(lambda X, Y: dtw(X, Y, **options))(*batch)
    for X, Y, D, cells in zip(Xs, Ys, costs.unpad(), paths.unpad(), strict=True):
        assert not D[X.shape[1] :].any()
        if "step_sizes_sigma" in options:  # Weighted ties are settled by rounding.
            assert_close(D[: X.shape[1]], librosa.sequence.dtw(X, Y, **options)[0], 1e-12)
        else:
            assert_librosas(D[: X.shape[1]], cells, X, Y, **options)


def all_paths(n, m):
    """Each path through a matrix, as a mask."""
    end = np.zeros((n, m))
    end[-1, -1] = 1
    earlier = [(n - a, m - b) for a, b in ((1, 1), (0, 1), (1, 0)) if n > a and m > b]
    starts = [np.pad(p, [(0, n - a), (0, m - b)]) for a, b in earlier for p in all_paths(a, b)]
    return [start + end for start in starts] or [end]


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("shape", [(4, 6), (5, 3), (1, 4)])
def test_soft_dtw_and_its_gradient_are_those_of_all_paths(shape, path):
    C, paths = abs(noise(*shape, dtype=float)), np.array(all_paths(*shape))
    scores = -(paths * C).sum((1, 2)) / 0.7
    assert_close(soft_dtw(C=C, gamma=0.7), -0.7 * scipy.special.logsumexp(scores), 1e-12)
    shares = np.tensordot(scipy.special.softmax(scores), paths, 1)
    assert_close(jax.grad(lambda C: soft_dtw(C=C, gamma=0.7))(C), shares, 1e-12)


def test_soft_dtw_keeps_its_gradient_where_costs_dwarf_gamma():
    C = 1e3 * abs(noise(300, 340))
    with jax.enable_x64():
        exact = np.asarray(jax.grad(lambda C: soft_dtw(C=C, gamma=0.01))(np.float64(C)))
    assert_close(jax.grad(lambda C: soft_dtw(C=C, gamma=0.01))(C), exact, 1e-3)
    assert_close(soft_dtw(C=C, gamma=0.01), librosa.sequence.dtw(C=C)[0][-1, -1], 1e-5)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_derivatives_in_both_sequences_and_in_gamma(metric, check_derivatives):
    arguments = noise(3, 5, dtype=float), noise(3, 7, seed=1, dtype=float), 0.5
    check_derivatives(lambda X, Y, g: soft_dtw(X, Y, gamma=g, metric=metric), arguments)


def test_the_gradient_of_the_total_cost_is_the_path(path):
    C = abs(noise(9, 7))
    expected = np.zeros_like(C)
    expected[tuple(librosa.sequence.dtw(C=C)[1].T)] = 1
    assert_close(jax.grad(lambda C: dtw(C=C, backtrack=False)[-1, -1])(C), expected)


def test_no_path_is_an_error_or_under_jit_an_empty_one(path):
    def diagonal(Y):
        return dtw(np.ones(3), Y, step_sizes_sigma=[[1, 1]])

    with pytest.raises(ValueError, match="must allow a path of finite cost through 3 by 5 frames"):
        diagonal(np.ones(5))
    assert jax.jit(diagonal)(np.ones(5))[1].lengths == 0
    for subseq in (False, True):
        assert dtw([1.0, 2.0], [1.0, 2.0, np.nan], subseq=subseq)[1].lengths == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dtw(x), "X must be given with Y, or else C alone"),
        (lambda x: dtw(x, x[:2]), "Y must have the 3 features of X"),
        (lambda x: dtw(x, x, metric="hamming"), "metric must be one of"),
        (lambda x: dtw(x, x, step_sizes_sigma=[[0, 0]]), r"but not \(0, 0\)"),
        (lambda x: dtw(x, x, weights_add=[1, 2]), "weights_add must be 3 concrete numbers"),
        (lambda x: dtw(dsp.Padded(x, 9), x[:, :4], subseq=True), "got 9 and 4 frames"),
        (lambda x: dtw(np.ones(40000), np.ones(40000)), "the frames of X times those of Y"),
        (lambda x: soft_dtw(x, x, gamma=0), "gamma must be above 0"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(np.ones((3, 9)))
