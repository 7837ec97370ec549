"""Keeps passwords, keys and signatures out of everything that is stored or shown."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from jaxdsp._core.text import printable

# "user:password@", where the password is no port. On the web a lone "token@" is a secret too,
# while Azure names a container so.
_USER = re.compile(
    r"(?<=://)[^/@:\s]*:(?!\d+/)(?P<password>[^@\s]*(?:@[^/@\s]*)*)@"
    r"|(?:(?<=http://)|(?<=https://))(?P<token>[^/@\s]+)@"
)
# The query of a signed URL.
_QUERY = re.compile(r"(://[^?\n]*)\?([^\s=/]+=\S*)")
# Options that only say where a store is. Any other text in the options counts as a secret.
_HARMLESS = re.compile("endpoint|region|host|port|profile|account_name|protocol|style")
# Hiding a shorter text would garble a message, and show where that text is in it.
_SHORTEST_SECRET = 4


def without_credentials(text: str) -> str:
    """The text with each URL in it cut down to where it points."""
    return _QUERY.sub(r"\1", _USER.sub("", text))


def safe_to_show(text: object) -> str:
    """The user's text for a message, with no credentials and nothing that commands a terminal."""
    return printable(without_credentials(str(text)))


def hide_secrets(message: str, url: str, options: Mapping[str, Any]) -> str:
    """A library's message, without whatever it may have quoted from the URL or its options."""
    secrets = [*_texts_in(options)]
    secrets += [match["password"] or match["token"] or "" for match in _USER.finditer(url)]
    secrets += [match[2] for match in _QUERY.finditer(url)]
    message = without_credentials(message)
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "***")
    return message


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts_in([v for name, v in value.items() if not _HARMLESS.search(str(name))])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)
