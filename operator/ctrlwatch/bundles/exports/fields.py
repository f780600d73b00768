"""Finds the line, the time and the pod among the fields of an exported record."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ctrlwatch.bundles.errors import BadFileError
from ctrlwatch.logs.reading.formats import starts_record
from ctrlwatch.logs.reading.times import Clock, has_year
from ctrlwatch.model.text import printable

# Names are in lower case, and the first that a record has is taken.
_RAW_LINE = ("_raw", "textpayload", "@message", "line", "log", "logmessage", "logentry")
# Some stores parse a line of JSON in place.
_PARSED_IN_PLACE = ("@message", "message", "LogMessage")
_MESSAGE = ("message", "content", "body")
_TIME = (
    *("@timestamp", "timestamp", "_time", "__realtime_timestamp", "tsns", "time", "date"),
    *("timegenerated", "ts"),
)
_POD = ("pod_name", "pod.name", "k8s.pod.name", "k8s_pod_name", "podname", "pod name")
_NAMESPACE = (
    "namespace_name",
    "kube_namespace",
    "k8s.namespace.name",
    "k8s_namespace_name",
    "podnamespace",
    "pod_namespace",
)
_CONTAINER = (
    "kube_container_name",
    "container_name",
    "container.name",
    "k8s.container.name",
    "k8s_container_name",
    "containername",
)
_SERVICE = ("logstreamname", "@logstream", "syslog_identifier", "_systemd_unit", "service")
# Stores nest a record's fields in these. Their names are dropped from a field's path.
_NESTS = re.compile(r"(?:(?:_source|result|attributes|fields|resource|labels|stream)\.)*+")
_KUBERNETES = "kubernetes."
_PAYLOAD = "jsonpayload."
# Only a store writes one of these, and only a controller one of the second.
_STORE_FIELDS = frozenset(
    {"_raw", "textpayload", "@message", "__realtime_timestamp", "logstreamname", "ingestiontime"}
    | {"_index", "insertid", "kube_namespace", "tsns", "timegenerated"}
)
_LOGGER_FIELDS = frozenset(
    {"msg", "error", "err", "controller", "reconcileid", "logger", "log.logger", "stacktrace"}
)
_DEEPEST = 5
_KIBANA_TIME = "%b %d, %Y @ %H:%M:%S.%f"
_TAG = re.compile(r"(pod_name|kube_namespace|kube_container_name):([\w.-]+)")


class FieldNames(NamedTuple):
    """The user's own names for the fields of an export. Empty ones are looked for."""

    line: str = ""
    time: str = ""
    pod: str = ""
    namespace: str = ""
    container: str = ""


class LogStream(NamedTuple):
    namespace: str = ""
    pod: str = ""
    container: str = ""
    service: str = ""


class LogRow(NamedTuple):
    number: int
    """The line of the file on which it starts."""
    text: str
    time: Any = None
    """As the export has it."""
    writer: LogStream = LogStream()
    spans_lines: bool = False
    """The lines of its text are lines of the file too."""
    age: int = 0
    """Where the file gives no time, a row of a higher age is read first."""


class Fields:
    """A record's fields by their dotted paths."""

    def __init__(self, record: Mapping[str, Any], names: FieldNames) -> None:
        self._names = names
        self._paths = dict(_flatten(record, "", _DEEPEST))
        self._values: dict[str, Any] = {}
        for path, value in self._paths.items():
            self._values.setdefault(_short(path), value)
        if tags := self._values.get("tags"):
            self._values |= _TAG.findall(str(tags))

    def is_envelope(self) -> bool | None:
        """False for a controller's own JSON. None if this record does not tell."""
        if self.has(self._names.line) or _STORE_FIELDS & self._values.keys():
            return True
        if any(map(_is_about_pod, self._paths)):
            return True
        message = self._first(_MESSAGE)
        if "msg" not in self._paths and not message and self._raw_line() is not None:
            return True
        if "level" in self._paths or self._is_structured():
            return False
        return starts_record(str(message)) or starts_record(self._raw_line() or "") or None

    def has(self, name: str) -> bool:
        return bool(name) and self._named(name) is not None

    def row(self, number: int, *, spans_lines: bool = False) -> LogRow | None:
        """None if no field holds the line."""
        names = self._names
        text = self._named(names.line) if names.line else self._line()
        if text is None:
            return None
        time = self._named(names.time) if names.time else self._first(_TIME)
        row = LogRow(number, _as_text(text), time, self.writer(), spans_lines)
        return unwrapped(row)

    def writer(self) -> LogStream:
        names = self._names
        if pod := self._name(names.pod, _POD, "pod"):
            namespace = self._name(names.namespace, _NAMESPACE, "namespace")
            return LogStream(namespace, pod, self._name(names.container, _CONTAINER, "container"))
        return LogStream(service=str(self._first(_SERVICE) or "").strip('"'))

    def _raw_line(self) -> str | None:
        raw = self._first(_RAW_LINE)
        # A logger's own "line" is a line number.
        return raw if isinstance(raw, str) and not raw.isdigit() else None

    def _line(self) -> Any:
        if raw := self._raw_line():
            return raw
        payload = {
            path[len(_PAYLOAD) :]: value
            for path, value in self._paths.items()
            if path.lower().startswith(_PAYLOAD) and value != ""
        }
        message = payload.get("message") or self._first(_MESSAGE)
        if starts_record(str(message)) or not (payload or self._is_structured()):
            return message
        # The store has parsed the line, so it is put together again.
        fields = payload or {
            _NESTS.sub("", path, count=1): value
            for path, value in self._paths.items()
            if not path.startswith("_") or "." in path
            if _KUBERNETES not in path and value != ""
        }
        level = self._values.get("severity") or self._values.get("status")
        return json.dumps(({"level": level} if level else {}) | fields, default=str)

    def _is_structured(self) -> bool:
        return any(self._values.get(name) for name in _LOGGER_FIELDS & self._values.keys())

    def _name(self, given: str, usual: Sequence[str], bare: str) -> str:
        value = self._named(given) if given else self._first(usual)
        if not (given or value):
            value = self._paths.get(f"labels.{bare}") or self._paths.get(f"fields.{bare}")
        # A controller's own "namespace" and "pod" are those of the object that it works on.
        if not (given or value or self._is_structured()):
            value = self._values.get(bare)
        return value if isinstance(value, str) else ""

    def _named(self, name: str) -> Any:
        return self._paths.get(name, self._values.get(_short(name)))

    def _first(self, names: Sequence[str]) -> Any:
        for name in names:
            # Kibana writes "-" for a field that a record lacks.
            if (value := self._values.get(name)) not in (None, "", "-"):
                return value
        return None


def unwrapped(row: LogRow) -> LogRow:
    """A store may keep a collector's whole record as the line."""
    if row.text.startswith("{") and '"kubernetes"' in row.text:
        with suppress(ValueError, RecursionError):
            inner = Fields(json.loads(row.text), FieldNames())
            if inner.is_envelope() and (found := inner.row(row.number)):
                return found._replace(time=row.time or found.time)
    return row


def rows_of(
    name: str, records: Iterable[tuple[int, Any]], names: FieldNames, *, spans_lines: bool = False
) -> Iterator[LogRow]:
    """Takes numbered records. A string among them is a line of the writer before it, or a title.

    A record with no line is passed over. Raises BadFileError at the end if none had one, or if
    none had a field that the user named.
    """
    last, first, unseen = LogRow(0, ""), dict[str, Any](), set(filter(None, names))
    for number, record in records:
        if isinstance(record, str) and last.number:
            yield last._replace(number=number, text=record)
        elif isinstance(record, dict):
            first, fields = first or record, Fields(record, names)
            unseen = {each for each in unseen if not fields.has(each)}
            if row := fields.row(number, spans_lines=spans_lines):
                yield (last := row)
    paths = [path for path, _ in _flatten(first, "", _DEEPEST)]
    if not first:
        raise BadFileError(name, "an export with no rows")
    if unseen:
        advice = f'no record has "{printable(min(unseen), 80)}" ({_fields_are(paths)})'
        raise BadFileError(name, "a field that --field names is missing", advice)
    if not last.number:
        raise no_line_field(name, paths)


def no_line_field(name: str, fields: Iterable[str]) -> BadFileError:
    advice = f"name it with --field line=NAME ({_fields_are(fields)})"
    return BadFileError(name, "no known field holds the log line", advice)


def _fields_are(fields: Iterable[str]) -> str:
    return f"it has {printable(', '.join(fields), 200)}"


def is_header(cells: Sequence[str], names: FieldNames, is_named_csv: bool) -> bool:
    """A word like "message" makes a header only beside a time, or in a file that is named .csv."""
    short = {_short(cell).removeprefix(_PAYLOAD) for cell in cells}
    if names.line:
        return _short(names.line).removeprefix(_PAYLOAD) in short
    is_table = is_named_csv or not short.isdisjoint((*_TIME, *_STORE_FIELDS))
    return is_table and not short.isdisjoint((*_RAW_LINE, *_MESSAGE, "msg"))


def read_time(value: Any) -> float | None:
    """A time without a zone is taken as UTC."""
    if isinstance(value, datetime):  # from YAML
        value = value.isoformat()
    if isinstance(value, str) and " @ " in value:
        with suppress(ValueError):
            return datetime.strptime(value, _KIBANA_TIME).replace(tzinfo=UTC).timestamp()
    if isinstance(value, str | int | float) and has_year(value):
        return Clock(0).read(value)
    return None


@lru_cache(maxsize=1024)
def _short(path: str) -> str:
    name = _NESTS.sub("", path.strip().lower().removesuffix(" [utc]"), count=1)
    return "namespace_name" if name == "kubernetes.namespace" else name.removeprefix(_KUBERNETES)


def _is_about_pod(path: str) -> bool:
    return _KUBERNETES + "pod" in path or path.endswith(("labels.pod_name", "labels.pod"))


def _as_text(line: Any) -> str:
    """The journal gives a line with colours or other control characters as an array of bytes."""
    if isinstance(line, list):
        with suppress(TypeError, ValueError):
            return bytes(line).decode(errors="replace")
    return str(line)


def _flatten(record: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and key in _PARSED_IN_PLACE:
            yield prefix + key, json.dumps(value, default=str)
        elif isinstance(value, dict) and depth:
            yield from _flatten(value, f"{prefix}{key}.", depth - 1)
        else:
            is_single = isinstance(value, list) and len(value) == 1  # Elasticsearch's "fields"
            yield f"{prefix}{key}", value[0] if is_single else value
