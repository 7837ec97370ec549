"""What a run has done, as it goes and at its end."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from jaxdsp._core.interrupts import stop_if_interrupted
from jaxdsp._core.progress import progress_bar
from jaxdsp._core.text import printable


@dataclasses.dataclass
class Report:
    """What `extract` did.

    Attributes:
        written: How many examples' features were stored.
        up_to_date: How many were there already.
        seconds: The length of the audio that was written.
        failed: The cause of each failure, by the example's key. A shard or a folder that could not
            be listed is there by its name.
        warnings: What was read only in part, or left out.
    """

    written: int = 0
    up_to_date: int = 0
    seconds: float = 0.0
    failed: dict[str, str] = dataclasses.field(default_factory=dict)
    warnings: list[str] = dataclasses.field(default_factory=list)


class Outcome(NamedTuple):
    """What became of an example. It has `seconds` if it was stored, and may have been skipped."""

    key: str
    seconds: float | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def failure(cls, key: str, name: str, error: BaseException) -> "Outcome":
        """An error, with the name of its file unless the message has that."""
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        name, cause = printable(name), printable(cause)
        return cls(key, error=cause if name in cause else f"{name}: {cause}")


class Tally:
    """Adds outcomes to a report, under a progress bar.

    Args:
        verbose: Whether to print every error and warning, and the bar even off a terminal.
    """

    def __init__(self, verbose: bool) -> None:
        self.report, self._verbose = Report(), verbose
        self._bar: Any = progress_bar(always=verbose)

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        """Draws the bar while the block runs."""
        with self._bar:
            yield

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[Any]:
        """A bar of unknown length, gone after the block. It yields a function to advance it."""
        task = self._bar.add_task(name, total=None)
        yield lambda count: self._bar.advance(task, count)
        self._bar.remove_task(task)

    def add_all(self, outcomes: Iterable[Outcome], total: int) -> None:
        """Adds those of the main stage."""
        for outcome in self._bar.track(outcomes, total, description="features"):
            self.add(outcome)

    def add(self, outcome: Outcome) -> None:
        """Adds one."""
        stop_if_interrupted()
        for message in outcome.warnings:
            self.warn(message)
        if outcome.error:
            self.report.failed[outcome.key] = outcome.error
            self._say("error", outcome.error)
        elif outcome.seconds is not None:
            self.report.written += 1
            self.report.seconds += outcome.seconds

    def warn(self, message: str) -> None:
        """Adds a warning."""
        self.report.warnings.append(printable(message))
        self._say("warning", message)

    def _say(self, kind: str, message: str) -> None:
        if self._verbose:
            self._bar.console.print(printable(f"{kind}: {message}"))
