"""Makes text from outside, such as a file's name, safe to print."""

import re

# Controls, line separators, overrides of direction, and the surrogates of names that are not UTF-8.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """The text with whatever would command a terminal spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))
