"""One run, from the inputs to a finished folder."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from jaxdsp._extraction.computation import Computation
from jaxdsp._extraction.plan import Plan, make_plan, refuse_keys_that_differ_in_case
from jaxdsp._extraction.probe import Probe, stored_probe, take_probe
from jaxdsp._extraction.report import Outcome, Report, Tally
from jaxdsp._extraction.review import Reviewer
from jaxdsp._extraction.share import Share
from jaxdsp._extraction.workers import Cluster, Threads, Workers
from jaxdsp._folders.claim import NPY, Ticket, claim_folder, refuse_other_settings
from jaxdsp._folders.interface import Snapshot
from jaxdsp._folders.npy import NpySnapshot
from jaxdsp._folders.parquet_snapshot import ParquetSnapshot
from jaxdsp._folders.records import WORK
from jaxdsp._inputs import suffixes
from jaxdsp._inputs.discovery import Finder
from jaxdsp._inputs.example import AudioFile, Example, Shard
from jaxdsp._inputs.segment import Segment
from jaxdsp._io.source import PathLike
from jaxdsp._storage import Options, locate
from jaxdsp._storage.credentials import safe_to_show
from jaxdsp._storage.locate import is_url

FormatName = Literal["npy", "parquet"]
_SNAPSHOTS: dict[str, type[Snapshot]] = {"npy": NpySnapshot, "parquet": ParquetSnapshot}
# Beyond this, the packed jobs go to a temporary file.
_MOST_SPOOLED = 2**24


@dataclasses.dataclass(frozen=True, repr=False)
class Request:
    """The checked arguments of `data.extract`, which explains them."""

    computation: Computation
    inputs: Sequence[PathLike | Segment]
    out: PathLike
    format: FormatName = "npy"
    client: Any = None
    storage_options: Options = None
    share: Share = dataclasses.field(default_factory=Share)
    threads: int | None = None
    check_fn: bool = False


def run(request: Request, verbose: bool) -> Report:
    """Brings the folder up to date. Until the plan stands, nothing is written."""
    computation, settings, tally = request.computation, request.computation.settings, Tally(verbose)
    root, workers = locate(request.out, request.storage_options), _workers(request)
    reviewer = Reviewer(root, computation, request.storage_options)
    if not root.is_remote and root.exists() and not root.is_folder():
        raise NotADirectoryError(f"out must be a folder, got the file {root}")

    def read_folder() -> Snapshot:
        return _SNAPSHOTS[request.format](root, workers.map)

    def settle(folder: Snapshot, ticket: Ticket, withdrawn: Sequence[int] = ()) -> None:
        reviewer.refuse_rivals(folder)
        folder.tidy(ticket, withdrawn)
        for name in folder.unreadable:
            tally.warn(f"{root / name} was not Parquet any more, and has been deleted")

    with tally.showing(), tempfile.SpooledTemporaryFile(_MOST_SPOOLED) as spool:
        folder = read_folder()
        refuse_other_settings(root, folder.format, settings, folder.settings)
        probe = _checked_probe(request, folder, workers)
        plan = make_plan(_find(request, tally), folder, reviewer, spool, workers, tally)
        tally.report.up_to_date = plan.up_to_date
        # Listing may have taken long enough for another run to start.
        refuse_other_settings(root, folder.format, settings, folder.settings)
        notes = {"probe": probe._asdict()} if probe else {}
        with claim_folder(root, folder.format, settings, str(request.share), **notes) as ticket:
            if folder.format == NPY and not root.is_remote and (root / WORK.upper()).exists():
                refuse_keys_that_differ_in_case(plan.listing)
            settle(folder, ticket, plan.withdrawn)
            if plan.moved or plan.to_do.any():
                try:
                    _carry_out(plan, folder, ticket, computation, workers, tally)
                except KeyboardInterrupt:
                    settle(read_folder(), ticket)
                    raise
                del plan, folder  # Each is as large as the snapshot that follows.
                settle(read_folder(), ticket)
    return tally.report


def _workers(request: Request) -> Workers:
    if request.client is not None:
        return Cluster(request.client)
    paths = (item.audio if isinstance(item, Segment) else item for item in request.inputs)
    return Threads(request.threads, any(map(is_url, (request.out, *paths))))


def _checked_probe(request: Request, folder: Snapshot, workers: Workers) -> Probe | None:
    """The probe to keep in the folder. Raises if the folder's features are another function's."""
    if not request.check_fn:
        return None
    stored = stored_probe(folder.format.read_claim(folder.root))
    (probe,) = workers.map(take_probe, [request.computation])
    if not (stored and len(folder.marks)):
        return probe
    if probe and not probe.agrees_with(stored):
        raise ValueError(
            f"{folder.root} holds the features of another function: on a test clip, fn gives other "
            "results than it did. Use another folder, or pass check_fn=False to mix them"
        )
    return stored


def _find(request: Request, tally: Tally) -> Iterator[Example | Shard]:
    """This run's share of what the inputs hold. What several of them hold is given once."""

    def on_error(error: OSError) -> None:
        name = error.filename or str(error)
        tally.add(Outcome.failure(name, name, error))

    options, field = request.storage_options, request.computation.settings.get("audio_field")
    out = locate(request.out, options).resolve_links()
    finder = Finder(options, field, on_error, tally.warn, resolve_links=True, skipped=out)
    seen: set[tuple[str, str]] = set()
    is_empty = True
    for found in (found for given in request.inputs for found in finder.find(given)):
        is_empty = False
        if len(request.inputs) > 1 and (identity := _identity(found)):
            if identity in seen:
                continue
            seen.add(identity)
        if request.share.owns(found):
            yield found
    if is_empty and not tally.report.failed:
        names = ", ".join(map(safe_to_show, request.inputs))
        sought = " ".join(suffixes.AUDIO + suffixes.SHARD)
        raise ValueError(f"no audio files in {names}; looked for {sought}")


def _identity(found: Example | Shard) -> tuple[str, str] | None:
    """A manifest's line has none: if it comes twice, that is an error."""
    if isinstance(found, Shard):
        return "", found.location.name
    if isinstance(found.audio, AudioFile) and found.fields is None:
        return found.key, found.audio.name
    return None


def _carry_out(
    plan: Plan,
    folder: Snapshot,
    ticket: Ticket,
    computation: Computation,
    workers: Workers,
    tally: Tally,
) -> None:
    listing, to_do = plan.listing, plan.to_do
    relister = folder.writer(ticket, listing.kinds)
    for record in plan.moved:
        relister.add(record)
    relister.commit()
    weight, writer = int(listing.weights[to_do].sum()), folder.writer(ticket, listing.kinds)
    outcomes = workers.process(listing.jobs(to_do), weight, computation, writer)
    with contextlib.closing(outcomes):
        tally.add_all(outcomes, int(to_do.sum()))
