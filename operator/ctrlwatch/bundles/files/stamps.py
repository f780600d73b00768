"""Reads the time that a collector recorded."""

import re
from datetime import datetime

# Each `oc adm inspect` of a must-gather adds its start and its end to the `timestamp` file.
_GO_TIME = rb"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? ([+-]\d{4})"
# Rancher's metadata.yaml.
_CREATED = rb"""^bundlecreatedat: ["']?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(Z|[+-]\d\d:\d\d)"""


def read(content: bytes) -> list[float]:
    try:
        return [
            datetime.fromisoformat((moment + zone).decode()).timestamp()
            for pattern in (_GO_TIME, _CREATED)
            for moment, zone in re.findall(pattern, content, re.MULTILINE | re.IGNORECASE)
        ]
    except ValueError:
        return []
