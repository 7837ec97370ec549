"""Tar shards, as WebDataset reads them: the members whose names have one stem are one example."""

import contextlib
import itertools
import tarfile
from collections.abc import Iterable, Iterator
from typing import IO, cast

from jaxdsp._core.text import printable
from jaxdsp._inputs import suffixes
from jaxdsp._inputs.example import Entry, Example, Shard, Warn
from jaxdsp._inputs.sorting import sorted_compactly
from jaxdsp._inputs.tar_members import DAMAGE, Member, Scan, StrictHeader
from jaxdsp._io.source import Source
from jaxdsp._storage.ranges import LONG_READ

_HEADER = tarfile.BLOCKSIZE
# Enough for a transcript, its JSON and the next member's header, so one request for each example.
_HEADERS_AHEAD = 2**13


class TarShard(Shard):
    """An entry's place is where its bytes start, and the checksum of the header before them."""

    _compressed: bool

    def examples(self, streamed: bool, warn: Warn) -> Iterator[Example]:
        self.stamp = self.location.stamp()
        with self._archive(LONG_READ if streamed else _HEADERS_AHEAD) as archive:
            if self._compressed and not streamed:
                raise ValueError(
                    f"{self.location} is compressed, so it can only be streamed, as `data.extract` "
                    "and `jaxdsp features` do; for random access, decompress it to a plain .tar"
                )
            # `tar` takes a folder's files in any order, so no example is whole before the end.
            members = sorted_compactly(scan := Scan(archive))
        # The example at the damage may lack a member.
        torn = scan.last if scan.damage else None
        groups = (group for group in _groups(members) if not torn or group[0].stem != torn.stem)
        voiced = sorted_compactly(self._with_audio(groups, warn))
        if scan.damage:
            self.count = 0
        yield from (self._example(group) for _, group in voiced)
        if scan.damage:
            place = (
                f", at or after {torn.stem}, which {torn.fault or 'was left out'}" if torn else ""
            )
            raise ValueError(f"{self.location} is cut short or damaged: {scan.damage}{place}")
        if not self.count:
            wanted = f"a .{self.audio_field} member" if self.audio_field else "audio"
            raise ValueError(f"{self.location} must hold {wanted}, and has none")

    def open_entry(self, entry: Entry, stack: contextlib.ExitStack, whole: bool) -> Source:
        start, stop = entry.place[0], entry.place[0] + entry.size
        if not whole:
            return self.location.part(stack, printable(entry.name), start, stop)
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
                tarfile.open(fileobj=file, tarinfo=StrictHeader, ignore_zeros=True) as archive,
            ):
                self._compressed = archive.fileobj is not file
                yield archive
        except DAMAGE as error:
            causes = " ".join(str(error).split())
            raise ValueError(f"{self.location} could not be read as a tar file: {causes}") from None

    def _with_audio(
        self, groups: Iterable[list[Member]], warn: Warn
    ) -> Iterator[tuple[int, list[Member]]]:
        """Counts the groups that have audio, and gives each after the place of that."""
        self.count = skipped = 0
        for group in groups:
            if audio := self._audio_members(group):
                self.count += 1
                yield audio[0].start, group
            else:
                skipped, stem = skipped + 1, group[0].stem
        if skipped and self.count:
            warn(f"{self.location} has no audio for {skipped} of its stems, such as {stem!r}")

    def _audio_members(self, members: list[Member]) -> list[Member]:
        if self.audio_field:
            return [m for m in members if m.suffix.lower() == self.audio_field.lower()]
        return [m for m in members if suffixes.has_suffix(f".{m.suffix}", suffixes.AUDIO)]

    def _example(self, members: list[Member]) -> Example:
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
                    fields[member.suffix] = member.parse()
                except (ValueError, RecursionError) as error:
                    faults.append(f"has a .{member.suffix} that could not be read: {error}")
        place, fault = (audio.start, audio.checksum), next(filter(None, faults), None)
        entry = Entry(self, f"{audio.stem}.{audio.suffix}", place, audio.size, fault)
        return Example(audio.stem, entry, fields)

    def _checked(self, entry: Entry, header: bytes, data: bytes) -> bytes:
        """In a shard that has been replaced, other audio would lie at the entry's place."""
        with contextlib.suppress(tarfile.HeaderError):
            checksum = tarfile.TarInfo.frombuf(header, "utf-8", "replace").chksum
            if (checksum, len(data)) == (entry.place[1], entry.size):
                return data
        raise self._changed()


def _groups(members: Iterable[Member]) -> Iterator[list[Member]]:
    """The members of each example. A name that comes again starts another, of the same key."""
    for _, of_one_stem in itertools.groupby(members, lambda member: member.stem):
        group: dict[str, Member] = {}
        for member in of_one_stem:
            if member.suffix in group:
                yield list(group.values())
                group = {}
            group[member.suffix] = member
        yield list(group.values())
