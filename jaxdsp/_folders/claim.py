"""A run's right to write to a folder: the settings there must be its own, and it holds a ticket.

A ticket is an empty file in the staging folder of the run's share. A writer looks for it before
each commit, so that the tasks of a run that has ended or been replaced add nothing more.
"""

import contextlib
import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

from jaxdsp._folders.records import WORK, Settings, check_version
from jaxdsp._storage import Location, raise_error

_TICKET, _LOCK = ".ticket", "lock"


class Format(NamedTuple):
    """A format's name, which is also its files' suffix, its version and its file of settings."""

    name: str
    version: int
    settings_file: str

    def read_claim(self, root: Location) -> dict[str, Any] | None:
        """The file of settings, if there is one."""
        path = root / self.settings_file
        try:
            claim = json.loads(path.read())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError:
            claim = None
        check_version(claim, self.version, {"settings": dict}, str(path))
        return dict(claim)

    def holds_features(self, root: Location) -> bool:
        """Whether there is any file of this format, listed or not."""
        paths = root.walk(lambda error: None)
        return any(path.endswith(f".{self.name}") for path in paths)


NPY = Format("npy", 1, "settings.json")
# pyarrow takes every file in a folder for Parquet, unless its name starts with "_" or ".".
PARQUET = Format("parquet", 2, "_settings.json")


class Ticket(NamedTuple):
    """What a writer must know of its run."""

    root: Location
    format: Format
    settings: Settings
    staging: Location
    name: str

    def confirm(self) -> None:
        """Raises unless the run may still write here."""
        if not (self.staging / self.name).exists():
            raise RuntimeError(
                f"this run's ticket is not in {self.root}: either a later run has taken over, or "
                "a worker cannot see that folder, which must be a URL or on a shared disk"
            )
        if (self.format.read_claim(self.root) or {}).get("settings") != self.settings:
            raise RuntimeError(f"a run with other settings has taken over {self.root}")

    def is_alone(self) -> bool:
        """Whether no other run holds a ticket. One that was killed does until it is run again."""
        paths = (self.root / WORK).walk(raise_error)
        return not any(p.endswith(_TICKET) and not p.endswith(self.name) for p in paths)


def refuse_other_settings(
    root: Location, format: Format, settings: Settings, stored: list[Settings]
) -> None:
    """Raises if the folder holds features that these must not be mixed with."""
    rival = PARQUET if format == NPY else NPY
    if rival.read_claim(root) and rival.holds_features(root):
        raise ValueError(
            f"{root} holds features as {rival.name}, and the format here is {format.name}; "
            "use the same format, or another folder"
        )
    claim = format.read_claim(root)
    earlier = [*stored, claim["settings"]] if claim else stored
    other = next((found for found in earlier if found != settings), None)
    if other is not None and format.holds_features(root):
        names = ["preset"] if other.get("preset") != settings["preset"] else other | settings
        changes = ", ".join(
            f"{name} is {other.get(name)} there and {settings.get(name)} here"
            for name in names
            if other.get(name) != settings.get(name)
        )
        raise ValueError(
            f"{root} holds features made with other settings: {changes}; "
            "use the same options, or another folder"
        )


@contextlib.contextmanager
def claim_folder(
    root: Location, format: Format, settings: Settings, share: str, **notes: Any
) -> Iterator[Ticket]:
    """Creates the folder if need be, writes the settings and `notes`, and yields a new ticket."""
    staging = root / WORK / share
    ticket = Ticket(root, format, settings, staging, secrets.token_hex(8) + _TICKET)
    with contextlib.nullcontext() if root.is_remote else _refuse_second_run(root, staging):
        staging.remove(staging.files().keys() - {_LOCK})
        (staging / ticket.name).write(staging=staging)
        try:
            claim = {"format_version": format.version, "settings": settings, **notes}
            text = json.dumps(claim, indent=2) + "\n"
            (root / format.settings_file).write(text.encode(), staging=staging)
            root.remove(other.settings_file for other in (NPY, PARQUET) if other != format)
            yield ticket
        finally:
            # With the ticket goes whatever a killed worker was writing.
            with contextlib.suppress(OSError):
                if (staging / ticket.name).exists():
                    staging.remove(staging.files().keys() - {_LOCK})


@contextlib.contextmanager
def _refuse_second_run(root: Location, staging: Location) -> Iterator[None]:
    """A lock tells a live run from a killed one. Where there are none, the later run takes over."""
    os.makedirs(staging.name, exist_ok=True)
    with open((staging / _LOCK).name, "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(
                f"another run is writing to {root}; wait, or use another folder"
            ) from None
        except OSError:
            pass
        yield
