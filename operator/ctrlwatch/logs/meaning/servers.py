"""Tells from a failed call's error whether the call went to the API server."""

import re
from functools import lru_cache

from ctrlwatch.logs.limits import MAX_MESSAGE
from ctrlwatch.logs.meaning.vocabulary.api import API_URL
from ctrlwatch.logs.reading.fields import compiled

# Its usual port, its Service's name, or that Service's address, which is the first of its range.
_API_ADDRESS = r":6443\b|\bkubernetes\.default\b|\b\d{1,3}\.\d{1,3}\.\d{1,3}\.1:443\b|::1\]:443\b"
_ANY_ADDRESS = r"\w://|\b(?:dial|read|write) (?:tcp|udp|unix)|[\w\]]:\d{2,5}: |\btransport: "


@lru_cache(maxsize=256)
def names_another_server(error: str) -> bool:
    """False for an error that names no server, as the API server's own time-outs do."""
    error = error[:MAX_MESSAGE]
    if compiled(f"{API_URL}|{_API_ADDRESS}", re.ASCII).search(error):
        return False
    return compiled(_ANY_ADDRESS, re.ASCII).search(error) is not None
