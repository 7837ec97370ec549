"""Tar shards, as WebDataset reads them: the members whose names have one stem are one example."""

import contextlib
import json
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple, Self, cast

from jaxdsp._core.text import printable
from jaxdsp._inputs import suffixes
from jaxdsp._inputs.example import Entry, Example, Shard, Warn, fault_of_size
from jaxdsp._io.source import Source
from jaxdsp._storage.ranges import LONG_READ, RangeReader

MOST_TEXT_BYTES = 2**24
_HEADER = tarfile.BLOCKSIZE
# Enough for a transcript, its JSON and the next member's header, so one request for each example.
_HEADERS_AHEAD = 2**13
_DAMAGE = (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError)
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


class _Member(NamedTuple):
    """`suffix` is all that follows the first dot of the file's name. Only text has `content`."""

    suffix: str
    start: int
    size: int
    checksum: int
    fault: str | None
    content: bytes | None


class TarShard(Shard):
    """An entry's place is where its bytes start, and the checksum of the header before them."""

    _compressed: bool

    def examples(self, streamed: bool, warn: Warn) -> Iterator[Example]:
        self.stamp = self.location.stamp()
        # `tar` takes a folder's files in any order, so no example is whole before the end.
        groups: list[tuple[str, list[_Member]]] = []
        with self._archive(LONG_READ if streamed else _HEADERS_AHEAD) as archive:
            if self._compressed and not streamed:
                raise ValueError(
                    f"{self.location} is compressed, so it can only be streamed, as `data.extract` "
                    "and `jaxdsp features` do; for random access, decompress it to a plain .tar"
                )
            damage = self._group_members(archive, groups)
        voiced = [group for group in groups if self._audio_members(group[1])]
        voiced.sort(key=lambda group: self._audio_members(group[1])[0].start)
        self.count = 0 if damage else len(voiced)
        yield from (self._example(*group) for group in voiced)
        if damage:
            raise ValueError(f"{self.location} is cut short or damaged: {damage}")
        if not voiced:
            wanted = f"a .{self.audio_field} member" if self.audio_field else "audio"
            raise ValueError(f"{self.location} must hold {wanted}, and has none")
        if skipped := len(groups) - len(voiced):
            stem = next(stem for stem, members in groups if not self._audio_members(members))
            warn(f"{self.location} has no audio for {skipped} of its stems, such as {stem!r}")

    def open_entry(self, entry: Entry, stack: contextlib.ExitStack, whole: bool) -> Source:
        start, stop = entry.place[0], entry.place[0] + entry.size
        if not whole:
            reader = RangeReader(self.location.read_range, start, entry.size)
            return Source(printable(entry.name), entry.size, reader.read_at)
        block = self.location.read_range(start - _HEADER, stop)
        data = self._checked(entry, block[:_HEADER], block[_HEADER:])
        return entry.with_data(data).open(stack, whole)

    def fetch(self, entries: Iterable[Entry]) -> Iterator[bytes]:
        with self._archive(LONG_READ) as archive:
            content = cast(IO[bytes], archive.fileobj)
            for entry in entries:
                content.seek(entry.place[0] - _HEADER)
                yield self._checked(entry, content.read(_HEADER), content.read(entry.size))

    def block_of(self, entry: Entry) -> int:
        return 0 if self._compressed else entry.place[0]

    @contextlib.contextmanager
    def _archive(self, ahead: int) -> Iterator[tarfile.TarFile]:
        # With `ignore_zeros`, archives that were joined end to end are read whole.
        try:
            with (
                self.location.open(ahead) as file,
                tarfile.open(fileobj=file, tarinfo=_StrictHeader, ignore_zeros=True) as archive,
            ):
                self._compressed = archive.fileobj is not file
                yield archive
        except _DAMAGE as error:
            causes = " ".join(str(error).split())
            raise ValueError(f"{self.location} could not be read as a tar file: {causes}") from None

    def _group_members(
        self, archive: tarfile.TarFile, groups: list[tuple[str, list[_Member]]]
    ) -> str | None:
        """Adds each stem and its members to `groups`, and returns what damage stopped it."""
        latest: dict[str, list[_Member]] = {}
        members: list[_Member] = []
        try:
            for header in _headers(archive):
                folder, slash, name = header.name.removeprefix("./").rpartition("/")
                base, _, suffix = name.partition(".")
                # A hidden file, such as macOS's metadata, has no base.
                if header.isdir() or not (base and suffix):
                    continue
                members = latest.get(stem := folder + slash + base, [])
                # A name that comes again starts a second example, of the same key.
                if not members or any(member.suffix == suffix for member in members):
                    members = latest[stem] = []
                    groups.append((stem, members))
                members.append(_read_member(archive, header, suffix))
        except _DAMAGE as error:
            if not members:
                return str(error)
            # The last example may lack a member.
            groups[:] = (group for group in groups if group[1] is not members)
            return f"{error}, at or after {stem}, which {members[-1].fault or 'was left out'}"
        return None

    def _audio_members(self, members: list[_Member]) -> list[_Member]:
        if self.audio_field:
            return [m for m in members if m.suffix.lower() == self.audio_field.lower()]
        return [m for m in members if suffixes.has_suffix(f".{m.suffix}", suffixes.AUDIO)]

    def _example(self, stem: str, members: list[_Member]) -> Example:
        audio, *others = self._audio_members(members)
        fields, faults = {}, [audio.fault]
        if others:
            names = " or ".join(member.suffix for member in (audio, *others))
            faults.append(f"shares its stem with other audio; choose {names} as the audio field")
        for member in members:
            if member.content is not None and member.fault:
                faults.append(f"has a .{member.suffix} that {member.fault}")
            elif member.content is not None:
                try:
                    fields[member.suffix] = _parser(member.suffix)(member.content)
                except (ValueError, RecursionError) as error:
                    faults.append(f"has a .{member.suffix} that could not be read: {error}")
        place, fault = (audio.start, audio.checksum), next(filter(None, faults), None)
        return Example(
            stem, Entry(self, f"{stem}.{audio.suffix}", place, audio.size, fault), fields
        )

    def _checked(self, entry: Entry, header: bytes, data: bytes) -> bytes:
        """In a shard that has been replaced, other audio would lie at the entry's place."""
        with contextlib.suppress(tarfile.HeaderError):
            checksum = tarfile.TarInfo.frombuf(header, "utf-8", "replace").chksum
            if (checksum, len(data)) == (entry.place[1], entry.size):
                return data
        raise self._changed()


class _StrictHeader(tarfile.TarInfo):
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


def _read_member(archive: tarfile.TarFile, header: tarfile.TarInfo, suffix: str) -> _Member:
    fault, content = fault_of_size(header.size), b"" if _parser(suffix) else None
    if not header.isreg() or header.issparse():
        fault = "is a link or a sparse file; pack it with `tar --dereference --hard-dereference`"
    elif content is not None and header.size > MOST_TEXT_BYTES:
        fault = f"has {header.size} bytes, and the limit is {MOST_TEXT_BYTES}"
    elif content is not None:
        content = cast(IO[bytes], archive.fileobj).read(header.size)
    return _Member(suffix, header.offset_data, header.size, header.chksum, fault, content)
