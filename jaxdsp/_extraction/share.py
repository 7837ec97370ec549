"""The part of the work that one job of an array does."""

import zlib
from typing import NamedTuple

from jaxdsp._folders.records import key_digest, output_of
from jaxdsp._inputs.example import Example, Shard


class Share(NamedTuple):
    """One of `total` runs that fill a folder. An example's share depends on its name alone."""

    number: int = 0
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> "Share":
        """Reads "I/N"."""
        number, _, total = text.partition("/")
        if not (number.isdecimal() and total.isdecimal() and int(number) < int(total)):
            raise ValueError(f"--shard must be I/N with I from 0 to N - 1, got {text}")
        return cls(int(number), int(total))

    def __str__(self) -> str:
        return f"{self.number}-of-{self.total}"

    def owns(self, found: Example | Shard) -> bool:
        """Whether it is this run's to do. A shard goes to one run whole, so it is read once."""
        if self.total == 1:
            return True
        if isinstance(found, Shard):
            # A CRC would spread numbered names unevenly, which shows when there are few.
            number = int.from_bytes(key_digest(found.path))
        else:
            number = zlib.crc32(output_of(found.key).encode("utf-8", "surrogateescape"))
        return number % self.total == self.number
