"""What extraction and `FeatureSource` need of a format."""

import abc
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from jaxdsp._folders.claim import Format, Ticket
from jaxdsp._folders.columns import Kinds
from jaxdsp._folders.records import Record, Settings
from jaxdsp._storage import Location

# Like `map`, on threads or on a cluster.
ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Stored(NamedTuple):
    """A record, and whether its features are undamaged as far as their size shows."""

    record: Record
    is_whole: bool = True


class Writer(abc.ABC):
    """Stores features. It can be pickled until it is used, and any number may fill one folder."""

    ticket: Ticket

    @abc.abstractmethod
    def prepare(self, record: Record, features: np.ndarray) -> Any:
        """Does the part of `add` that may run on any thread, and fail for this example alone."""

    @abc.abstractmethod
    def add(self, prepared: Any) -> None:
        """Takes what `prepare` gave, and commits from time to time."""

    @abc.abstractmethod
    def commit(self) -> None:
        """Makes all that was added count as done, by writing one new file."""


class Snapshot(abc.ABC):
    """What a folder held when it was read.

    Attributes:
        format: The names of its files.
        follows_moves: Whether a writer's `add` takes a stored record with a new origin.
        root: The folder.
        marks: One for each stored result, the oldest first. A key may have several.
        settings: Those that the results were made with.
        unreadable: Files that are too damaged to say what they held. `tidy` deletes them.
    """

    format: ClassVar[Format]
    follows_moves: ClassVar[bool]
    root: Location
    marks: np.ndarray
    settings: list[Settings]
    unreadable: Sequence[str] = ()

    @abc.abstractmethod
    def __init__(self, root: Location, parallel_map: ParallelMap) -> None: ...

    @abc.abstractmethod
    def stored(self, rows: np.ndarray) -> list[Stored]:
        """The results with these indices in `marks`."""

    @abc.abstractmethod
    def writer(self, ticket: Ticket, kinds: Kinds) -> Writer:
        """A writer whose results replace these, for examples with fields of these kinds."""

    @abc.abstractmethod
    def tidy(self, ticket: Ticket, withdrawn: Sequence[int] = ()) -> None:
        """Leaves one result for each key, and none for those of the `withdrawn` rows of `marks`.

        It may be killed, and others may run beside it.
        """


class Reader(abc.ABC):
    """Random access to a folder's newest result for each key, in the order of their `output_of`."""

    keys: tuple[str, ...]
    sources: tuple[str, ...]
    lengths: np.ndarray
    settings: list[Settings]

    @abc.abstractmethod
    def __init__(self, root: Location) -> None: ...

    @abc.abstractmethod
    def fields(self) -> list[dict[str, Any]]:
        """Each example's other fields."""

    @abc.abstractmethod
    def read(self, index: int) -> np.ndarray:
        """One example's features."""


ADVICE = "run the extraction again, and open the folder anew"
