"""One test for each of JAX's internals that jaxdsp leans on, and for what happens if it breaks."""

import types

import jax
import jax.numpy as jnp
import pytest
import scipy.signal as ss
from jax.extend.mlir import ir
from support import assert_close, noise, on_path, run_python

import jaxdsp as dsp
from jaxdsp._runtime import jax_compat

pytestmark = [pytest.mark.each_jax, pytest.mark.native, pytest.mark.usefixtures("on_cpu")]
SOS = ss.butter(2, 0.2, output="sos")


def test_backends_have_started_sees_the_start():
    code = """
import jax
from jaxdsp._runtime.jax_compat import backends_have_started
before = backends_have_started(), backends_have_started()
jax.devices()
print(*before, backends_have_started())
"""
    assert run_python(code) == "False False True"


def test_a_child_forked_after_jax_has_run_collects_garbage_without_jax():
    code = """
import gc, os, warnings
import jax, jaxdsp
warnings.simplefilter("ignore")
gc.callbacks.append(lambda *_: None)

def callbacks_of_a_child():
    if not (child := os.fork()):
        os._exit(len(gc.callbacks))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

before = callbacks_of_a_child()
jax.devices()
print(before, callbacks_of_a_child(), callbacks_of_a_child(), len(gc.callbacks))
"""
    assert run_python(code) == "2 1 1 2"


@pytest.mark.parametrize(
    ("transform", "expected"), [(jax.jit, True), (jax.grad, False), (lambda fn: fn, False)]
)
def test_is_under_jit_tells_jit_from_other_transformations(transform, expected):
    answers = []
    transform(lambda x: answers.append(jax_compat.is_under_jit()) or x)(1.0)
    assert answers == [expected]


@pytest.mark.parametrize("answer", [False, True])
def test_either_answer_of_is_under_jit_gives_the_right_result(answer, monkeypatch, path):
    monkeypatch.setattr(jax_compat, "is_under_jit", lambda: answer)
    x = noise(50)
    assert_close(jax.jit(lambda x: dsp.sosfilt(SOS, x))(x), ss.sosfilt(SOS, x))


def test_can_put_directly():
    assert jax_compat.can_put_directly()


@pytest.mark.parametrize("impl", [lambda: None, lambda *_: jnp.zeros(2)])
def test_a_plain_call_outlives_a_change_to_device_put(impl, monkeypatch):
    changed = types.SimpleNamespace(xla_client=types.SimpleNamespace(batched_device_put=impl))
    monkeypatch.setattr(jax_compat, "jaxlib", changed)
    monkeypatch.setattr(jax_compat, "can_put_directly", jax_compat.can_put_directly.__wrapped__)
    y = dsp.sosfilt(SOS, x := noise(50))
    assert isinstance(y, jax.Array)
    assert_close(y, ss.sosfilt(SOS, x))


def test_context_for_x64_lets_an_export_have_symbolic_sizes():
    x, shape = noise(3, 50), jax.export.symbolic_shape("batch, 50")
    with on_path("portable"):
        export = jax.export.export(jax.jit(lambda x: dsp.sosfilt(SOS, x)))
        exported = export(jax.ShapeDtypeStruct(shape, x.dtype))
    assert_close(exported.call(x), ss.sosfilt(SOS, x))


def sharded_filter():
    """The text of a program for rows on two devices, after checking its result."""
    mesh, x = jax.sharding.Mesh(jax.devices("cpu")[:2], ("rows",)), noise(4, 50)
    rows = jax.device_put(x, jax.NamedSharding(mesh, jax.P("rows")))
    jax.clear_caches()
    program = jax.jit(lambda x: dsp.sosfilt(SOS, x)).lower(rows).compile()
    assert_close(program(rows), ss.sosfilt(SOS, x))
    return program.as_text()


def test_partitioned_devices_counts_a_meshs(monkeypatch):
    counts, count = [], jax_compat.partitioned_devices
    monkeypatch.setattr(jax_compat, "partitioned_devices", lambda c: counts.append(count(c)) or 1)
    sharded_filter()
    assert counts == [2]


def test_batch_sharding_attributes_keep_rows_on_their_devices():
    assert "all-gather" not in sharded_filter()


def test_a_sharding_rule_that_no_longer_parses_only_costs_a_gather(monkeypatch):
    parser = types.SimpleNamespace(parse=lambda text: ir.Attribute.parse(text + "<"))
    monkeypatch.setattr(jax_compat, "ir", types.SimpleNamespace(**vars(ir) | {"Attribute": parser}))
    assert "all-gather" in sharded_filter()
