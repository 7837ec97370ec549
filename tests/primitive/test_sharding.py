import concurrent.futures
import socket

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import soundfile
from support import assert_close, assert_trees_close, noise, run_python, use_backend

import jaxdsp as dsp

pytestmark = [pytest.mark.cuda, pytest.mark.each_jax, pytest.mark.usefixtures("on_cpu")]


def two_devices(kind):
    return jax.make_mesh((2,), ("rows",), axis_types=(kind,), devices=jax.devices("cpu"))


def frontend(cutoff, x):
    x = dsp.lowpass_biquad(dsp.resample(x, 3, 2), 16000, cutoff)
    x = dsp.istft(dsp.stft(dsp.convolve(x, noise(9), "same"), 64))
    return dsp.presets.whisper(x)


def loss(cutoff, x):
    return jnp.sum(frontend(cutoff, x).data ** 2)


@pytest.mark.parametrize("how", ["jit", "shard_map"])
def test_each_device_works_on_its_own_rows(how, path, request):
    if how == "jit" and path != "native" and jax.__version_info__ < (0, 11):
        request.applymarker(
            pytest.mark.xfail(reason="this XLA gathers before its own FFT", strict=True)
        )
    mesh = two_devices(jax.sharding.AxisType.Auto)
    x = dsp.Padded(noise(6, 3000), [3000, 1000, 0, 2999, 17, 2000])
    step = whole = jax.value_and_grad(loss)
    if how == "shard_map":
        summed = jax.shard_map(
            lambda c, x: jax.lax.psum(loss(c, x), "rows"),
            mesh=mesh,
            in_specs=(jax.P(), jax.P("rows")),
            out_specs=jax.P(),
        )
        step = jax.value_and_grad(summed)
    args = 3000.0, jax.device_put(x, jax.NamedSharding(mesh, jax.P("rows")))
    program = jax.jit(step).lower(*args).compile()
    text = program.as_text()
    assert "all-gather" not in text
    assert "f32[3,3000]" in text
    assert "f32[6,3000]" not in text
    np.testing.assert_allclose(program(*args), jax.jit(whole)(3000.0, x), rtol=1e-4)


def test_explicit_sharding_carries_through(path):
    def features(x):
        return dsp.presets.whisper(dsp.highpass_biquad(dsp.resample(x, 3, 2), 16000, 60.0))

    x = noise(4, 3000)
    with jax.set_mesh(two_devices(jax.sharding.AxisType.Explicit)):
        y = jax.jit(features)(jax.device_put(x, jax.P("rows")))
    assert y.sharding.spec[0] == "rows"
    assert_close(y, features(x))


def test_the_portable_path_survives_export():
    x = dsp.Padded(noise(2, 3000), [3000, 1000])
    expected = frontend(3000.0, x)
    use_backend("portable")
    exported = jax.export.export(jax.jit(frontend), platforms=("cpu", "cuda", "tpu"))(3000.0, x)
    actual = jax.export.deserialize(exported.serialize()).call(3000.0, x)
    assert_trees_close(actual, expected, 0.001)


TRAINING = """
import sys, jax
folder, address, index, count = *sys.argv[1:3], *map(int, sys.argv[3:])
if count > 1:
    jax.distributed.initialize(
        address, count, index, coordinator_bind_address=address,
        cluster_detection_method="deactivate",
    )
import grain, jaxdsp as dsp
source = dsp.data.AudioSource(folder, sample_rate=16000)
batches = dsp.data.BucketedBatches(
    source, max_samples=16000 // count, buckets=[2000, 4000], seed=0, shard=(index, count)
)
mesh = jax.make_mesh((count,), ("rows",), axis_types=(jax.sharding.AxisType.Auto,))
place = lambda v: jax.make_array_from_process_local_data(jax.NamedSharding(mesh, jax.P("rows")), v)
loss = lambda hz, x: dsp.presets.whisper(dsp.lowpass_biquad(x, 16000, hz)).data.sum()
slopes = [
    float(jax.jit(jax.grad(loss))(2000.0, jax.tree.map(place, batch)))
    for _, batch in grain.MapDataset.source(batches).to_iter_dataset()
]
print("slopes", *slopes)
"""


def test_two_processes_give_the_one_process_gradient(tmp_path):
    for i in range(11):
        soundfile.write(tmp_path / f"{i}.wav", 0.1 * noise(1000 + 290 * i, seed=i), 16000)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def slopes(shard):
        printed = run_python(TRAINING, tmp_path, address, *shard, timeout=200)
        return list(map(float, printed.partition("slopes")[2].splitlines()[0].split()))

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        alone, first, second = pool.map(slopes, [(0, 1), (0, 2), (1, 2)])
    assert len(alone) == 3
    np.testing.assert_allclose([first, second], [alone, alone], rtol=1e-4)
