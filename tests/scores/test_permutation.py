import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize
from support import assert_close, noise

import jaxdsp as dsp
from jaxdsp.losses import permutation_invariant


def squared_error(x, y):
    return ((x - y) ** 2).mean(-1)


@pytest.mark.parametrize("sources", [1, 2, 3, 8, 12])
def test_it_finds_the_best_assignment(sources):
    x, y = noise(2, 40, sources, 3)
    costs = squared_error(x[:, None], y[:, :, None])
    expected = np.array([scipy.optimize.linear_sum_assignment(c)[1] for c in costs])
    ways = [permutation_invariant, dsp.host.losses.permutation_invariant]
    for way in ways + [jax.jit(ways[0], static_argnums=0)] * (sources in (1, 8)):
        value, order = way(squared_error, x, y)
        np.testing.assert_array_equal(order, expected)
        assert_close(value, np.take_along_axis(costs, expected[..., None], -1).mean((1, 2)))


def test_only_the_matched_pairs_are_differentiated_and_in_the_losss_own_parameters_too():
    y = noise(3, 50)
    x = y[[2, 0, 1]] + noise(3, 50, seed=1) / 10

    def loss(x, gain):
        # Its slope is NaN for any pair that is far apart.
        def distance(x, y):
            error = squared_error(gain * x, y)
            return jnp.where(error > 0.5, error, -jnp.sqrt(0.5 - error))

        return permutation_invariant(distance, x, y)[0]

    expected = jax.grad(
        lambda x, g: -jnp.sqrt(0.5 - squared_error(g * x, y[[2, 0, 1]])).mean(), (0, 1)
    )
    for ours, theirs in zip(jax.jit(jax.grad(loss, (0, 1)))(x, 1.0), expected(x, 1.0), strict=True):
        assert_close(ours, theirs)


def test_each_source_may_have_its_own_length(path):
    y, lengths = noise(2, 3, 400), np.array([[400, 300, 200], [100, 400, 250]])
    x = np.where(np.arange(400) < lengths[..., None], y + noise(2, 3, 400, seed=1) / 10, np.nan)
    shuffled = dsp.Padded(x[:, [1, 2, 0]], lengths[:, [1, 2, 0]])
    value, order = permutation_invariant(dsp.losses.si_sdr, shuffled, y)
    assert order.tolist() == [[2, 0, 1]] * 2
    assert_close(value, dsp.losses.si_sdr(dsp.Padded(x, lengths), y).mean(-1))


@pytest.mark.parametrize(
    ("loss", "shape", "message"),
    [
        (squared_error, (9,), r"estimates must have shape \(..., sources, samples\)"),
        (squared_error, (13, 9), r"with 1 to 12 sources, got \(13, 9\)"),
        (
            lambda x, y: (x - y).sum(),
            (2, 9),
            r"loss must reduce only the last axis, to shape \(2,\)",
        ),
        ("si_sdr", (2, 9), "loss must be a function"),
    ],
)
def test_bad_arguments_are_refused_by_name(loss, shape, message):
    with pytest.raises((TypeError, ValueError), match=message):
        permutation_invariant(loss, np.ones(shape), np.ones(shape))
