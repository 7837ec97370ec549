"""Runs a function on clips of any length, compiling once for each bucket."""

import collections
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from jax.extend.backend import get_default_device
from numpy.typing import DTypeLike

from jaxdsp._boundary import Padded
from jaxdsp._boundary.audio import AudioFormError, may_have_channels_last
from jaxdsp._boundary.padded import unchecked_padded
from jaxdsp._bucketing.batching import cast_without_loss, checked_clip, group_into_batches, pack
from jaxdsp._bucketing.buckets import Buckets, checked_buckets, sizes_for
from jaxdsp._bucketing.compilations import compile_together
from jaxdsp._bucketing.sharing import SharedSizes
from jaxdsp._core import checks
from jaxdsp._core.dtypes import working_dtype
from jaxdsp._runtime import plain
from jaxdsp._runtime.compilation import Compiled
from jaxdsp._runtime.fork import check_not_forked

Sizes: TypeAlias = Buckets | Iterable[int] | None

# Calls that may be under way while the next is padded and the last is cropped.
_IN_FLIGHT = 3


class _Launch(NamedTuple):
    """Which clip each row of a call's result belongs to, and the call's arguments."""

    rows: dict[Any, int]
    args: list[Any]


class Bucketed:
    """The function that `bucketed` returns."""

    def __init__(
        self,
        fn: Callable[..., Any],
        buckets: dict[int, Buckets],
        max_samples: int | None,
        may_share: bool,
    ) -> None:
        """`buckets` holds the position of each padded argument, the audio's first.

        With `may_share`, a clip on the CPU may run in a larger bucket than its own.
        """
        functools.update_wrapper(self, fn, updated=())
        self._fn, self._buckets, self._max_samples = fn, buckets, max_samples
        self._forms_taken: set[tuple[Any, ...]] = set()
        self._kinds_compiled: set[tuple[Any, ...]] = set()
        self._shared = SharedSizes() if may_share else None

        def on_batch(*args: Any, **kwargs: Any) -> Any:
            def on_row(padded: dict[int, Padded]) -> Any:
                return fn(*(padded.get(i, v) for i, v in enumerate(args)), **kwargs)

            return jax.vmap(on_row)({i: args[i] for i in buckets})

        self._program = Compiled(fn if max_samples is None else on_batch)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Runs on one clip, or on each of a list or tuple of clips."""
        check_not_forked()
        first, *others = self._checked_positions(len(args))
        several = isinstance(args[first], list | tuple)
        audio = _named_clips(args[first], "clips" if several else "clip", several)
        clips = {first: [checked_clip(clip, name) for name, clip in audio.items()]}
        for i in others:
            clips[i] = _further_clips(args[i], i, several)
            if len(clips[i]) != len(audio):
                raise ValueError(f"argument {i} must hold {len(audio)} clips, got {len(clips[i])}")
        for index in range(len(audio)):
            self._check_form({i: listed[index] for i, listed in clips.items()}, args, kwargs)
        try:
            results = self._run(clips, args, kwargs)
        except BaseException:
            # `fn` may have refused a size, which later clips must not be padded to.
            self._shared = self._shared and SharedSizes()
            raise
        return results if several else results[0]

    def _run(
        self, clips: dict[int, list[np.ndarray]], args: Sequence[Any], kwargs: Any
    ) -> list[Any]:
        audio = next(iter(clips.values()))
        results: list[Any] = [None] * len(audio)
        sizes = self._choose_sizes(audio, args, kwargs)
        self._compile_new_kinds(clips, sizes, args, kwargs)
        launches = self._launches(clips, sizes, args)
        calls = ((c.rows, self._program(*c.args, **kwargs)) for c in launches)
        for rows, result in _keep_in_flight(calls):
            for row, index in rows.items():
                results[index] = _crop_result(result, row)
        return results

    def warmup(
        self,
        lengths: int | Iterable[int],
        /,
        *args: Any,
        shape: tuple[int, ...] = (),
        dtype: DTypeLike = np.float32,
        **kwargs: Any,
    ) -> None:
        """Compiles the buckets side by side, with a count on stderr, and runs each on silence.

        Args:
            lengths: The clip lengths to expect, such as `range(16000, 480001)`, or one number for
                every length up to it.
            *args: The other arguments, as in a real call. For one that is padded too, give a list
                of examples whose buckets are to be expected, or None if it is like the clip.
            shape: The clips' axes before time, such as `(2,)` for stereo.
            dtype: The clips' type.
            **kwargs: Further arguments, as in a real call.
        """
        first, *others = self._checked_positions(len(args) + 1)
        args = (*args[:first], None, *args[first:])
        sizes = sizes_for(self._buckets[first], lengths)
        examples = [self._one_of_each_kind(args[i], i) for i in others]

        def launches() -> Iterator[_Launch]:
            for size, *chosen in itertools.product(sizes, *examples):
                silence = np.zeros((*shape, size), dtype)
                clips = [
                    silence,
                    *(_in_jax_dtype(silence) if clip is None else clip for clip in chosen),
                ]
                listed = {i: [c] for i, c in zip(self._buckets, clips, strict=True)}
                yield from self._launches(listed, [size], args)

        programs = (self._program.lower(*launch.args, **kwargs) for launch in launches())
        compile_together(programs, math.prod(map(len, [sizes, *examples])))
        for launch in launches():
            jax.block_until_ready(self._program(*launch.args, **kwargs))
        if self._shared:
            for size in sizes:
                self._shared.add(_form_of(np.zeros((*shape, 0), dtype)), size)

    def _choose_sizes(self, audio: list[np.ndarray], args: Sequence[Any], kwargs: Any) -> list[int]:
        """What each clip is padded to. The longest chooses first, so that others can share."""
        first, buckets = next(iter(self._buckets.items()))
        sizes = [buckets(clip.shape[-1]) for clip in audio]
        if self._shared is None or not _runs_on_cpu((args[:first], args[first + 1 :], kwargs)):
            return sizes

        def lower(clip: np.ndarray, size: int) -> jax.stages.Lowered:
            (launch,) = self._launches({first: [clip]}, [size], args)
            return self._program.lower(*launch.args, **kwargs)

        for i in sorted(range(len(audio)), key=sizes.__getitem__, reverse=True):
            program = functools.partial(lower, audio[i])
            sizes[i] = self._shared.choose(_form_of(audio[i]), sizes[i], program)
        return sizes

    def _compile_new_kinds(
        self, clips: dict[int, list[np.ndarray]], sizes: list[int], args: Sequence[Any], kwargs: Any
    ) -> None:
        """Where a call needs several new programs, compiles them side by side."""
        (_, audio), *others = clips.items()
        kinds = {
            (_form_of(clip), sizes[n], *(self._kind(i, listed[n]) for i, listed in others)): n
            for n, clip in enumerate(audio)
        }
        new = [n for kind, n in kinds.items() if kind not in self._kinds_compiled]
        self._kinds_compiled.update(kinds)
        if len(new) > 1:
            examples = {i: [listed[n] for n in new] for i, listed in clips.items()}
            launches = self._launches(examples, [sizes[n] for n in new], args)
            compile_together(self._program.lower(*c.args, **kwargs) for c in launches)

    def _check_form(self, clips: dict[int, np.ndarray], args: Sequence[Any], kwargs: Any) -> None:
        """Lets `fn` refuse integers, or channels that come last, which padding would hide from it.

        For that it is traced on the clips as they came, once for each such form.
        """
        audio = next(iter(clips.values()))
        narrow = may_have_channels_last(audio.shape)
        form = audio.dtype, audio.shape[-1] if narrow else None
        if not (narrow or audio.dtype.kind in "iu") or form in self._forms_taken:
            return
        given = {
            i: unchecked_padded(clip, np.asarray(clip.shape[-1], np.int32))
            for i, clip in clips.items()
        }
        try:
            jax.eval_shape(self._fn, *(given.get(i, v) for i, v in enumerate(args)), **kwargs)
        except AudioFormError:
            raise
        except Exception:  # `fn` need only work on what padding gives it.
            pass
        self._forms_taken.add(form)

    def _checked_positions(self, count: int) -> list[int]:
        if max(self._buckets) >= count:
            raise TypeError(
                f"argnums {tuple(self._buckets)} must be given by position, got {count} arguments"
            )
        return list(self._buckets)

    def _kind(self, position: int, clip: np.ndarray) -> tuple[Any, ...]:
        """What clips must agree in to share a program."""
        return clip.shape[:-1], self._buckets[position](clip.shape[-1]), clip.dtype

    def _one_of_each_kind(self, examples: Any, position: int) -> list[Any]:
        if examples is None:
            return [None]
        several = isinstance(examples, list | tuple) and any(map(np.ndim, examples[:1]))
        clips = _further_clips(examples, position, several)
        return list({self._kind(position, clip): clip for clip in clips}.values())

    def _launches(
        self, clips: dict[int, list[np.ndarray]], sizes: list[int], args: Sequence[Any]
    ) -> Iterator[_Launch]:
        (first, audio), *others = clips.items()

        def pack_arguments(indices: Sequence[int], rows: int) -> Iterator[tuple[int, Padded]]:
            for i, listed in clips.items():
                chosen = [listed[index] for index in indices]
                size = sizes[indices[0]] if i == first else self._buckets[i](chosen[0].shape[-1])
                yield i, pack(chosen, rows, size, None if i == first else chosen[0].dtype)

        def launch(rows: dict[Any, int], padded: dict[int, Padded]) -> _Launch:
            return _Launch(rows, [padded.get(i, value) for i, value in enumerate(args)])

        if self._max_samples is None:
            for index in range(len(audio)):
                one = {
                    i: unchecked_padded(v.data[0], v.lengths[0])
                    for i, v in pack_arguments([index], 1)
                }
                yield launch({...: index}, one)
            return
        kinds = [tuple(self._kind(i, v[index]) for i, v in others) for index in range(len(audio))]
        for indices, rows, _ in group_into_batches(
            audio, self._max_samples, self._buckets[first], kinds
        ):
            yield launch(dict(enumerate(indices)), dict(pack_arguments(indices.tolist(), rows)))


def _form_of(audio: np.ndarray) -> tuple[Any, ...]:
    """What clips must agree in, beside their padded size, to share a program."""
    return audio.shape[:-1], working_dtype(audio.dtype)


def _runs_on_cpu(arguments: Any) -> bool:
    return get_default_device().platform == "cpu" and all(
        map(plain.is_local, jax.tree.leaves(arguments))
    )


def _named_clips(value: Any, name: str, several: bool) -> dict[str, Any]:
    """Each clip of an argument, under the name that errors give it."""
    if several and not isinstance(value, list | tuple):
        raise TypeError(f"{name} must be a list of clips as well, got {type(value).__name__}")
    return {f"{name}[{i}]": clip for i, clip in enumerate(value)} if several else {name: value}


def _further_clips(value: Any, position: int, several: bool) -> list[np.ndarray]:
    listed = _named_clips(value, f"argument {position}", several).items()
    # NumPy would make floats of an empty transcript.
    return [
        _in_jax_dtype(
            checked_clip(np.zeros(0, int) if type(v) is list and not v else v, name), name
        )
        for name, v in listed
    ]


def _in_jax_dtype(clip: np.ndarray, name: str = "clip") -> np.ndarray:
    """A further argument in the type that JAX gives it, where that is an integer."""
    labels = clip.dtype.kind in "biu"
    canonical = jax.dtypes.canonicalize_dtype if labels else working_dtype
    return cast_without_loss(clip, canonical(clip.dtype.newbyteorder("=")), name)


def _keep_in_flight(launches: Iterator[Any]) -> Iterator[Any]:
    pending: collections.deque[Any] = collections.deque()
    for launch in launches:
        pending.append(launch)
        if len(pending) == _IN_FLIGHT:
            yield pending.popleft()
    yield from pending


def _crop_result(result: Any, row: Any) -> Any:
    def crop(leaf: Any) -> Any:
        if not isinstance(leaf, Padded):
            return np.array(np.asarray(leaf)[row])
        padded = unchecked_padded(np.asarray(leaf.data)[row], np.asarray(leaf.lengths)[row])
        return padded.unpad() if padded.lengths.ndim else padded.unpad()[0]

    return jax.tree.map(crop, result, is_leaf=lambda node: isinstance(node, Padded))


def bucketed(
    fn: Callable[..., Any],
    buckets: Sizes | Sequence[Sizes] = None,
    *,
    max_samples: int | None = None,
    argnums: int | Sequence[int] = 0,
) -> Bucketed:
    """Makes `fn` take clips of any length, with at most one compilation for each bucket.

    Clips are padded, and results cropped, in NumPy. `fn` is jitted and always sees one clip, as
    a `Padded` with a scalar length, so the clips in a call are never mixed and their number is no
    part of any shape.

    Args:
        fn: Takes a `Padded` and any further arrays, and returns a pytree of `Padded` and arrays.
        buckets: The lengths to pad to; by default `Buckets.geometric()`. It may also be one such
            choice for each of `argnums`, as short transcripts need. With the default, a lone padded
            argument on the CPU uses a larger bucket that is compiled until its own would pay.
        max_samples: If given, clips run under `vmap` in `batches` of this many values, which suits
            an accelerator. By default they run one at a time, which suits the CPU.
        argnums: The position of each argument of variable length, the audio's first. Integers in
            the others stay integers. If the audio is a list of clips, so is each of them.

    Returns:
        `f(clip, *args)`, which gives `fn`'s result as NumPy arrays with every `Padded` cropped. For
        a list of clips it gives a list. `f.warmup(lengths, *args)` compiles ahead of use.

    See Also:
        `Buckets` chooses the sizes, and `pad_to_bucket` pads without running anything.

    Example:
        >>> features = dsp.bucketed(dsp.presets.whisper)([np.zeros(16000), np.zeros(17000)])
        >>> [f.shape for f in features]
        [(80, 100), (80, 106)]
        >>> loss = dsp.bucketed(dsp.losses.si_sdr, argnums=(0, 1))
        >>> loss(np.arange(900.0), np.arange(900.0) ** 2).round(1)
        np.float32(-11.8)
    """
    if not callable(fn):
        raise TypeError(f"fn must be callable, got {fn!r}")
    if max_samples is not None:
        max_samples = checks.integer("max_samples", max_samples, 1, 2**36)
    listed = argnums if isinstance(argnums, Sequence) else [argnums]
    positions = [checks.integer("each of argnums", i, 0, 255) for i in listed]
    if not 0 < len(positions) == len(set(positions)):
        raise ValueError(f"argnums must be one or more different positions, got {argnums!r}")
    given: Any = buckets
    each = given if _is_nested(given) else [checked_buckets(given)] * len(positions)
    if len(each) != len(positions):
        raise ValueError(
            f"buckets must have one entry for each of argnums {argnums}, got {buckets}"
        )
    chosen = dict(zip(positions, map(checked_buckets, each), strict=True))
    may_share = buckets is None and max_samples is None and len(positions) == 1
    return Bucketed(fn, chosen, max_samples, may_share)


def _is_nested(buckets: object) -> bool:
    return isinstance(buckets, list | tuple) and any(
        entry is None or isinstance(entry, Buckets) or np.ndim(entry) for entry in buckets
    )
