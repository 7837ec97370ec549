import pytest
from operations import check_definition, check_threads
from scipy.spatial.distance import cdist
from support import noise

from jaxdsp._ops.pairwise.op import distances
from jaxdsp._runtime import JAX

pytestmark = pytest.mark.each_jax


@pytest.mark.parametrize("kind", ["cityblock", "sqeuclidean", "euclidean"])
def test_frames_far_from_zero_keep_their_distances(kind, path):
    X, Y = 1000 + noise(2, 5, 37), 1000 + noise(5, 21, seed=1)
    expected = [cdist(one.T, Y.T, kind) for one in X]
    check_definition(
        path, lambda runtime, X, Y: list(distances(X, Y, kind, runtime)), (X, Y), expected
    )


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("pairwise", lambda x: distances(*[x.reshape(100, 700)] * 2, "euclidean", JAX))
