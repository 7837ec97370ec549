"""Progress bars."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from jaxdsp._core.lazy import lazy_import

T = TypeVar("T")


def progress_bar(always: bool = False) -> Any:
    """A `rich.progress.Progress` on standard error, for a terminal or a notebook, or always."""
    rich = lazy_import("rich.progress")
    console = lazy_import("rich.console").Console(
        stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
    )
    shown = always or console.is_terminal or console.is_jupyter
    columns = *rich.Progress.get_default_columns(), rich.MofNCompleteColumn()
    return rich.Progress(*columns, console=console, disable=not shown)


def with_progress(items: Iterable[T], name: str, total: int, fewest: int) -> Iterator[T]:
    """The items, under a bar if there are `fewest` or more."""
    if total < fewest:
        yield from items
        return
    with progress_bar() as bar:
        yield from bar.track(items, total, description=name)
