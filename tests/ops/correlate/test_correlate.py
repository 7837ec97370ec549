import jax
import numpy as np
import pytest
from operations import check_definition, check_threads
from programs import as_on, text_for
from support import assert_close, noise

import jaxdsp as dsp
from jaxdsp._ops.correlate.op import correlate

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, h = noise(200), noise(21)
    expected = np.correlate(x, h, "same")
    check_definition(path, lambda on, x, h: correlate(x, h, 10, 200, on), (x, h), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("correlate", lambda x: dsp.lfilter(noise(9), 1, x))


@pytest.mark.parametrize("taps", [17, 300])
def test_the_gradient_of_taps_is_no_convolution_with_a_signal(taps):
    (x, g), h = noise(2, 3, 5000), noise(taps)
    slopes = jax.grad(lambda h: (dsp.lfilter(h, 1, x) * g).sum())
    assert "stablehlo.convolution" not in text_for("cuda", slopes, h)
    expected = [(g[:, k:] * x[:, : 5000 - k].astype(float)).sum() for k in range(taps)]
    assert_close(as_on("gpu", slopes, h), expected)


def test_the_gradient_of_a_few_lags_slides_those_and_not_the_signal():
    x = noise(50_000)
    program = jax.make_jaxpr(jax.grad(lambda x, h: correlate(x, h, 0, 7).sum()))(x, x)
    *_, transposed = (step for step in program.eqns if step.primitive.name == "jaxdsp_correlate")
    assert transposed.invars[1].aval.shape == (7,)
