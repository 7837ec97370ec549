"""The members of a tar file: where each lies, and the content of those that are text."""

import json
import tarfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple, Self, cast

from jaxdsp._inputs.example import fault_of_size

try:
    from lzma import LZMAError
except ImportError:  # Python may be built without it.
    LZMAError = EOFError  # type: ignore[assignment, misc]

MOST_TEXT_BYTES = 2**24
DAMAGE = (tarfile.TarError, EOFError, zlib.error, LZMAError)
_EXTENDED_HEADERS = (
    tarfile.XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.GNUTYPE_LONGNAME,
    tarfile.GNUTYPE_LONGLINK,
)


def _text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content))


# The members that become fields, by their last suffix.
_PARSERS: dict[str, Callable[[bytes], Any]] = {
    **dict.fromkeys(("txt", "text", "transcript", "lab", "wrd", "phn"), _text),
    "json": json.loads,
    "cls": int,
}


class Member(NamedTuple):
    """A file in an archive. They sort by stem, and then as they lie.

    Attributes:
        stem: Its path up to the first dot of its name.
        start: Where its bytes are.
        suffix: What follows that dot.
        size: In bytes.
        checksum: That of the header before its bytes.
        fault: Why it cannot be read, if so.
        content: Its bytes, if it is text.
    """

    stem: str
    start: int
    suffix: str
    size: int
    checksum: int
    fault: str | None
    content: bytes | None

    def parse(self) -> Any:
        """The text's value as a field."""
        return _parser(self.suffix)(self.content)


class Scan:
    """Iterates over an archive's members once, as far as it is whole.

    Attributes:
        damage: What stopped it early.
        last: The last member that it gave.
    """

    def __init__(self, archive: tarfile.TarFile) -> None:
        self._archive = archive
        self.damage: Exception | None = None
        self.last: Member | None = None

    def __iter__(self) -> Iterator[Member]:
        try:
            for header in _headers(self._archive):
                folder, slash, name = header.name.removeprefix("./").rpartition("/")
                base, _, suffix = name.partition(".")
                # A hidden file, such as macOS's metadata, has no base.
                if base and suffix and not header.isdir():
                    self.last = self._member(header, folder + slash + base, suffix)
                    yield self.last
        except DAMAGE as error:
            self.damage = error

    def _member(self, header: tarfile.TarInfo, stem: str, suffix: str) -> Member:
        fault, content = fault_of_size(header.size), b"" if _parser(suffix) else None
        if not header.isreg() or header.issparse():
            fault = (
                "is a link or a sparse file; pack it with `tar --dereference --hard-dereference`"
            )
        elif content is not None and header.size > MOST_TEXT_BYTES:
            fault = f"has {header.size} bytes, and the limit is {MOST_TEXT_BYTES}"
        elif content is not None:
            content = cast(IO[bytes], self._archive.fileobj).read(header.size)
        return Member(stem, header.offset_data, suffix, header.size, header.chksum, fault, content)


class StrictHeader(tarfile.TarInfo):
    """`tarfile` would pass over a damaged header in silence, and believe any size in one."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(f"{error} at byte {archive.offset}") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.size < 0 or (self.type in _EXTENDED_HEADERS and self.size > MOST_TEXT_BYTES):
            raise tarfile.ReadError(f"a header claims {self.size} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _headers(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    end = 0
    while header := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]
        end = archive.offset
        yield header
    if archive.offset == end:
        raise tarfile.ReadError("the zeros that end an archive are missing")


def _parser(suffix: str) -> Any:
    return _PARSERS.get(suffix.rpartition(".")[2].lower())
