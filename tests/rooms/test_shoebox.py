import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pyroomacoustics
import pytest
import scipy.signal as ss
from programs import PATHS, beyond_a_tpu, compiled_for, loop_bounds, text_for
from support import assert_close, assert_trees_close, error_db, noise, on_path

import jaxdsp as dsp

SIZE, SOURCE = np.float32([6, 5, 3]), np.float32([1.3, 2.1, 1.6])
MICS = np.float32([[4, 3.2, 1.2], [4.1, 3.25, 1.2]])
WALLS = np.float32([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
ROOM = SIZE, SOURCE, MICS, WALLS


def respond(size, source, mics, absorption, rate=2000, length=100, **options):
    return dsp.room.impulse_response(
        size, source, mics, rate, length=length, absorption=absorption, **options
    )


def timed(size, source, mics, rt60):
    return respond(size, source, mics, None, rt60=rt60)


def pulse(times):
    return np.sinc(times) * np.cos(np.pi * times / 80) ** 2 * (abs(times) < 40)


def by_mirroring(size, source, mic, absorption, rate, length, order):
    """Reflects every image in every wall, and keeps those that are new."""
    images = latest = {tuple(np.round(source, 9)): 1.0}
    for _ in range(order):
        mirrored = {}
        for (place, gain), wall in itertools.product(latest.items(), range(6)):
            place, axis = np.array(place), wall // 2
            place[axis] = 2 * size[axis] * (wall % 2) - place[axis]
            mirrored[tuple(place.round(9))] = gain * np.sqrt(1 - absorption[wall])
        latest = {place: gain for place, gain in mirrored.items() if place not in images}
        images = images | latest
    distances = np.linalg.norm(np.array([*images]) - mic, axis=1)
    pulses = pulse(np.arange(length)[:, None] - distances * rate / 343)
    return pulses @ (np.array([*images.values()]) / distances)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_it_is_pyroomacoustics_without_its_delay_and_high_pass(rate, path, request):
    constants = pyroomacoustics.constants
    constants.set("rir_hpf_enable", False)
    request.addfinalizer(lambda: constants.set("rir_hpf_enable", True))
    names = "west", "east", "south", "north", "floor", "ceiling"
    walls = pyroomacoustics.make_materials(**dict(zip(names, WALLS.tolist(), strict=True)))
    room = pyroomacoustics.ShoeBox(SIZE, fs=rate, materials=walls, max_order=12)
    room.add_source(SOURCE)
    room.add_microphone_array(MICS.T)
    room.compute_rir()
    expected = np.stack([h[40:][: rate // 6] for (h,) in room.rir])
    assert error_db(respond(*ROOM, rate, rate // 6, max_order=12), expected) < -45


def test_the_direct_path_is_a_delay_and_an_inverse_distance(path):
    mics = SOURCE + np.linspace(1, 4, 16, dtype=np.float32)[:, None] * np.float32([0.8, 0.6, 0])
    metres, hz = np.linalg.norm(mics - SOURCE, axis=1, keepdims=True), np.arange(0, 7000, 40)
    for h in (
        respond(SIZE, SOURCE, mics, 0.3, 16000, 400, max_order=0),
        respond(SIZE, SOURCE, mics, 1.0, 16000, 400),
    ):
        assert_close(
            np.fft.rfft(h)[:, :175] * metres, np.exp(-2j * np.pi * hz * metres / 343), 2e-3
        )


@pytest.mark.usefixtures("x64")
def test_random_rooms_equal_their_mirror_images(path):
    rng = np.random.default_rng(0)
    size = rng.uniform(1, 8, (6, 3))
    source, mic = rng.uniform(0, size, (2, 6, 3))
    absorption = rng.uniform(0, 1, (6, 6)).round(1)
    h = respond(size, source, mic[:, None], absorption, length=150, max_order=4)
    expected = [
        by_mirroring(*room, 2000, 150, 4)
        for room in zip(size, source, mic, absorption, strict=True)
    ]
    assert_close(h[:, 0], expected, 1e-7)


def test_by_default_no_image_that_arrives_in_time_is_missing(path):
    room = [v.astype(float) for v in (SIZE, SOURCE, MICS[0], WALLS / 10)]
    assert_close(
        respond(SIZE, SOURCE, MICS[:1], WALLS / 10, length=40)[0], by_mirroring(*room, 2000, 40, 9)
    )
    assert_close(respond(*ROOM, length=300)[:, :100], respond(*ROOM))


def test_leading_axes_broadcast_over_rooms_and_sources():
    sizes, sources = SIZE * np.float32([1, 1.5])[:, None, None], SOURCE + noise(3, 3) / 4
    h = respond(sizes, sources, MICS, np.float32([0.2, 0.5])[:, None, None])
    assert h.shape == (2, 3, 2, 100)
    assert_close(h[1, 2], respond(1.5 * SIZE, sources[2], MICS, 0.5))
    assert respond(SIZE, sources[:0], MICS, 0.5).shape == (0, 2, 100)


@pytest.mark.native
def test_a_plain_call_compiles_nothing_and_the_host_keeps_float64():
    on_device = jax.device_put(ROOM)
    with dsp.count_compilations() as compilations:
        h = respond(*on_device)
        timed(SIZE.tolist(), SOURCE, MICS, 0.3)
        # A call that keeps coming must still be checked each time.
        for _ in range(6):
            exact = dsp.host.room.impulse_response(
                SIZE.astype(float), SOURCE, MICS, 2000, length=100, absorption=WALLS, threads=2
            )
    assert (compilations.count, h.dtype, type(exact), exact.dtype) == (0, "f4", np.ndarray, "f8")
    assert_close(h, exact)
    with pytest.raises(ValueError, match="microphones must lie in the room"):
        dsp.host.room.impulse_response(
            SIZE.astype(float) / 1.6, SOURCE, MICS, 2000, length=100, absorption=WALLS, threads=2
        )


@pytest.mark.native
def test_the_time_that_is_asked_for_is_measured():
    rng = np.random.default_rng(1)
    size, wanted = rng.uniform([3, 3, 2.4], [12, 9, 4.5], (40, 3)), rng.uniform(0.2, 0.6, 40)
    source, mic = rng.uniform(0.5, size - 0.5, (2, 40, 3))
    h = dsp.room.impulse_response(size, source, mic[:, None], 16000, length=12000, rt60=wanted)
    # pyroomacoustics high-passes its own responses before it measures them.
    heard = ss.sosfilt(ss.butter(2, 100, "high", fs=16000, output="sos"), h[:, 0])
    measured = np.array([pyroomacoustics.experimental.measure_rt60(v, 16000, 30) for v in heard])
    assert np.median(measured / wanted) == pytest.approx(1, abs=0.05)
    assert_close(measured / wanted, np.ones(40), 0.3)
    assert_close(dsp.room.rt60(h[:, 0], 16000) / measured, np.ones(40), 0.06)


@pytest.mark.each_jax
@pytest.mark.usefixtures("x64", "strict")
def test_derivatives_match_finite_differences(path, check_derivatives):
    room = [v.astype(float) for v in ROOM]
    check_derivatives(lambda *room: respond(*room, length=30), room, every_mode=path == "native")


@pytest.mark.usefixtures("x64", "strict")
def test_so_do_those_in_the_reverberation_time(check_derivatives):
    check_derivatives(timed, [*(v.astype(float) for v in ROOM[:3]), np.array(0.3)])


def energy(*room):
    return (respond(*room) ** 2).sum()


def test_gradients_agree_between_paths_and_are_finite_for_any_walls():
    room = SIZE, SOURCE * np.float32([0, 1, 1]), MICS, np.float32([0, 1, 1, 0.5, 0, 0.5])
    first, *others = (compiled_for(p, jax.grad(energy, range(4)), *room)(*room) for p in PATHS)
    assert all(np.isfinite(g).all() for g in first)
    for other in others:
        assert_trees_close(other, first, 1e-3)


@pytest.mark.native
@pytest.mark.optimised
def test_gradient_descent_finds_the_source():
    mics = np.float32([[1, 1, 1], [5, 1, 2], [5, 4, 1], [1, 4, 2]])

    def heard(source):
        # Below 500 Hz a wavelength is long, and so the basin around the answer is wide.
        return dsp.lowpass_biquad(respond(SIZE, source, mics, 0.4, 8000, 400), 8000, 300.0)

    recorded = heard(SOURCE)
    slope = jax.jit(jax.grad(lambda source: ((heard(source) - recorded) ** 2).sum()))
    source = SOURCE + np.float32([0.1, -0.1, 0.1])
    for _ in range(100):
        source = source - 0.3 * np.asarray(slope(source))
    assert np.linalg.norm(source - SOURCE) < 1e-3


@pytest.mark.each_jax
@pytest.mark.usefixtures("strict", "on_cpu")
def test_every_transformation_gives_the_same(path):
    sizes = SIZE * np.float32([[1], [1.2]])

    def of_size(size):
        return timed(size, SOURCE, MICS, 0.3)

    def with_slopes(fn):
        return lambda sizes: (fn(sizes), jax.grad(lambda v: (fn(v) ** 2).sum())(sizes))

    def mesh(kind):
        return jax.make_mesh((2,), ("rows",), axis_types=(kind,), devices=jax.devices("cpu"))

    rows, kinds = jax.P("rows"), jax.sharding.AxisType
    sharded = jax.shard_map(of_size, mesh=mesh(kinds.Auto), in_specs=rows, out_specs=rows)
    ways = of_size, jax.vmap(of_size), lambda v: jax.lax.map(jax.checkpoint(of_size), v), sharded
    expected, *results = jax.jit(lambda v: [with_slopes(way)(v) for way in ways])(sizes)
    with jax.set_mesh(mesh(kinds.Explicit)):
        results.append(jax.jit(with_slopes(of_size))(jax.device_put(sizes, rows)))
    assert results[-1][0].sharding.spec[0] == "rows"
    if path == "portable":
        spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rooms, 3"), np.float32)
        results.append(jax.export.export(jax.jit(with_slopes(of_size)))(spec).call(sizes))
    for result in results:
        assert_trees_close(result, expected, 1e-3)


def test_memory_does_not_grow_with_the_images(path):
    def plan(max_order):
        fn = jax.grad(lambda *room: (respond(*room, 16000, 16000, max_order=max_order) ** 2).sum())
        return compiled_for(path, fn, *ROOM).memory_analysis().temp_size_in_bytes

    assert plan(None) <= 1.1 * plan(40) < 2**26


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_accelerators_get_one_loop_over_blocks_of_images(platform):
    with on_path("portable"):
        text = text_for(platform, jax.grad(energy), *ROOM)
        assert not beyond_a_tpu(jax.jit(timed).lower(*ROOM[:3], 0.3))
    assert "custom_call" not in text
    assert loop_bounds(text) == [None, None]


IMPOSSIBLE = [
    (
        {"source": [7, 1, 1]},
        r"source must lie in the room, from 0 to \[6, 5, 3\], got \[7, 1, 1\]$",
    ),
    ({"source": [1, np.nan, 1]}, r"source must lie in the room.* got \[1, nan, 1\]"),
    ({"mics": [[1, 1, 1], [1, -0.5, 1]]}, r"microphones must .* \[1, -0.5, 1\] at index \[1\]"),
    ({"mics": [[1, 1, 1], SOURCE]}, "source must not be at a microphone"),
    ({"size": [6, 0, 3]}, r"size must be finite and above 0, got \[6, 0, 3\]"),
    ({"size": [6, np.inf, 3]}, "size must be finite"),
    ({"absorption": 1.5}, "absorption must be from 0 to 1, got 1.5"),
    ({"absorption": -0.1}, "absorption must be from 0 to 1"),
    ({"absorption": None, "rt60": 0.1}, r"rt60 must be at least 0.115\d* seconds .* got 0.1$"),
    ({"absorption": None, "rt60": -1.0}, "rt60 must be above 0"),
    (
        {"size": [0.01] * 3, "source": [0] * 3, "mics": [[0.01] * 3] * 2},
        "may take 2000000000 images.* give a max_order",
    ),
]


@pytest.mark.parametrize(("changes", "message"), IMPOSSIBLE)
def test_an_impossible_room_is_an_error_and_nan_where_it_is_traced(changes, message, path):
    fine = {"size": SIZE, "source": SOURCE, "mics": MICS, "absorption": np.float32(0.3)}
    room = fine | {name: v and np.float32(v) for name, v in changes.items()}
    with pytest.raises(ValueError, match=message):
        respond(**room)
    h = jax.jit(respond)(**room)
    assert np.isnan(h[1]).all()


def test_an_impossible_room_spoils_no_other(path):
    def loss(absorption, sources):
        h = respond(SIZE, sources, MICS, absorption)
        return jnp.nansum(h), h

    sources = np.float32([SOURCE, [np.nan, 9, 0]])
    slope, h = jax.jit(jax.grad(loss, has_aux=True))(0.3, sources)
    alone, expected = jax.jit(jax.grad(loss, has_aux=True))(0.3, sources[:1])
    assert_trees_close((slope, h[:1]), (alone, expected))


def test_what_is_concrete_is_checked_under_jit_too():
    with pytest.raises(ValueError, match="microphones must lie in the room"):
        jax.jit(lambda source: respond(SIZE, source, MICS + 9, 0.3))(SOURCE)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"absorption": None}, "either absorption or rt60 must be given, got neither"),
        ({"rt60": 0.5}, "got both"),
        ({"absorption": [0.1, 0.2]}, r"got \(2,\); for one value in each room"),
        ({"mics": [1, 1, 1]}, r"microphones must have shape \(..., mics, 3\), got \(3,\)"),
        ({"mics": MICS.T}, r"microphones must have shape \(..., mics, 3\), got \(3, 2\)"),
        ({"size": [6, 5]}, r"size must have shape \(..., 3\)"),
        ({"size": dsp.Padded(SIZE, 3)}, "size must be an array of positions, got a Padded"),
        ({"size": [SIZE] * 2, "source": [SOURCE] * 3}, "must broadcast together"),
        ({"length": 2**23}, "length must be from 1 to 4194304"),
        ({"max_order": -1}, "max_order must be from 0"),
        ({"speed_of_sound": 0}, "speed_of_sound must be above 0"),
    ],
)
def test_bad_arguments_are_refused_by_name(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        respond(**{"size": SIZE, "source": SOURCE, "mics": MICS, "absorption": 0.3} | changes)
