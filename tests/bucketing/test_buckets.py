import itertools

import numpy as np
import pytest

import jaxdsp as dsp


def test_default_buckets_pad_by_less_than_a_quarter():
    buckets = dsp.Buckets.geometric()
    for n in [size + 1 for size in buckets.sizes[:-1]]:
        assert n <= buckets(n) < 1.25 * n
    assert buckets(0) == buckets(1024) == 1024


@pytest.mark.parametrize("seed", range(5))
def test_fit_is_as_good_as_trying_everything(seed):
    lengths = np.random.default_rng(seed).integers(1, 60, 14)

    def total(buckets):
        return sum(map(buckets, lengths))

    choices = itertools.combinations(set(lengths), 3)
    best = min(total(dsp.Buckets([*sizes, lengths.max()])) for sizes in choices)
    fitted = dsp.Buckets.fit(lengths, 4)
    assert len(fitted.sizes) <= 4
    assert total(fitted) == best


def test_fit_takes_many_lengths():
    sizes = dsp.Buckets.fit(range(1, 20001), 4).sizes
    np.testing.assert_allclose(sizes, [5000, 10000, 15000, 20000], atol=20)
    assert sizes[-1] == 20000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dsp.Buckets([]), "at least one length"),
        (lambda: dsp.Buckets([0]), "each of sizes must be from 1"),
        (lambda: dsp.Buckets.geometric(growth=1), "growth must be from 1.01"),
        (lambda: dsp.Buckets.geometric(100, 10), "max_length must be from 100"),
        (lambda: dsp.Buckets.fit([], 2), "at least one length"),
        (lambda: dsp.Buckets([4])(-1), "length must be from 0"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
