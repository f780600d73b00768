"""Splits a line into time, logger, message and fields, whichever library printed it.

Each line is judged alone, because one process mixes formats.
"""

import re
from typing import Any

from msgspec import Struct

from ctrlwatch.logs.reading import layouts
from ctrlwatch.logs.reading.fields import (
    Fields,
    read_json,
    read_pairs,
    read_quoted,
    read_unquoted_pairs,
)
from ctrlwatch.logs.reading.levels import NUMBERED, Level, level_named
from ctrlwatch.logs.reading.times import ANY_STAMP, DATED, Stamp

PLAIN = "plain text"
GO_LOG = "Go log"
CONSOLE = "console"
JSON = "JSON"
TOO_DEEP = "too deep"
TASK_FAILED = "an Ansible task failed"


class Record(Struct, gc=False):
    format: str
    stamp: Stamp | None
    message: str
    fields: Fields
    logger: str = ""
    caller: str = ""
    """The file that logged the line, with its line number."""
    level: Level = Level.UNKNOWN


_KLOG_START = r"[IWEF]\d{4} \d\d:\d\d:\d\d"
_LOGFMT_START = r"(?:time|ts|t|level|lvl|timestamp)="
_LEVEL = (
    r"(?i:trace|debug|info|warn(?:ing)?|level\(-?\d{1,3}\))|ERROR|FATAL|D?PANIC|CRITICAL"
    r"|TRC|DBG|INF|WRN|ERR|FTL|DEBU|ERRO|FATA"
    # In lower case, these also start sentences.
    r"|(?i:error|fatal)(?=\]|\t|  )"
)
_COUNTER_START = r"(?:TRAC|DEBU|INFO|WARN|ERRO|FATA|PANI)\["
RECORD_START = (
    rf'{_KLOG_START}|\{{ ?"|{_LOGFMT_START}|{_COUNTER_START}|\[?(?:{DATED})|1\.\d{{1,17}}e\+09'
)

_RECORD_START = re.compile(RECORD_START)
_KLOG = re.compile(
    r"[IWEF](\d{4} \d\d:\d\d:\d\d(?:\.\d++)?):?\s++(?:\d++\s++)?(?:([^\s\]]++)\]++ ?)?"
)
_INNER_RECORD = re.compile(rf'{_KLOG_START}|\{{ ?"|{_LOGFMT_START}|(?:{DATED})\t')
_KLOGR = re.compile(r'(?:([^\s"]*[^\s":]):? ++)?(?="(?:msg|level|caller|ts)"=)')
_DATE = re.compile(DATED)
_LOGFMT = re.compile(_LOGFMT_START)
_COUNTER = re.compile(rf"{_COUNTER_START}([^\]]{{1,40}})\] ?")
_ZAP_HEADER = re.compile(r"(\d[^\t]{9,40})\t([A-Za-z]++(?:\(-?\d++\))?)\t")
_HEADER = re.compile(
    rf"(?:\[?({ANY_STAMP})\]?\s++)?"
    rf"(?:\[?({_LEVEL}|(?<=\s)[DIWEF]|(?<=\s)C(?= \|))\]?:?\s++(?:\| )?)?",
)
_CALLER = re.compile(r"(\S{1,200}\.go:\d++)(?:\]++| >|:)?\s++")
# Once tabs are spaces, only its looks or a wide gap tell a logger's name from a first word.
_LOGGER = re.compile(r"([A-Za-z][\w./-]*+)(?:\t|\s{2,}+(?![\s{]|\S+=)| (?=Reconcil[ei]|Starting ))")
_DOTTED_LOGGER = re.compile(r"([A-Za-z][A-Za-z0-9-]*+[._][\w./-]++)\s++")
_NOT_A_LOGGER = re.compile(r"(?i)(?:start|finish|end|done|skip|fail|error|success|begin|stop)")
_JSON_TAIL = re.compile(r'\s\{ ?"[^"]*+": ?')
_PAIRS_TAIL = re.compile(r'\s"?[A-Za-z][\w./-]*+"?=\S')
_PAIRS_AFTER_JSON = re.compile(r"\} (?=[A-Za-z][\w./-]*+=\S)")
_GAP_BEFORE_ZONE = re.compile(r" (?=[+-])")
_SPAN_FIELDS = re.compile(r"\{(.*?)\}:")
# kopf's and Flink's "[namespace/name]"
_OBJECT_PREFIX = re.compile(r"\[((?:[a-z0-9-]++/)?[a-z0-9][a-z0-9.:-]*+)\] ")
_ANSIBLE_MESSAGE = re.compile(r'"msg": ?(".*)')
_LONGEST_PREFIX = 200

_MESSAGE_KEYS = ("msg", "message", "M", "MESSAGE", "Message", "@m", "info")
_TIME_KEYS = (
    *("ts", "time", "timestamp", "@timestamp", "T", "t", "eventTime"),
    *("Timestamp", "@t", "asctime"),
)
_LOGGER_KEYS = (
    *("logger", "log.logger", "N", "component", "subsys"),
    *("logger_name", "loggerName", "Category", "SourceContext"),
)
_LEVEL_KEYS = ("level", "lvl", "severity", "log.level", "L", "levelname", "@l", "LogLevel")
_CALLER_KEYS = ("caller", "pos", "C")
# Collectors keep the line that they read in one of these.
_ENVELOPE_KEYS = ("log", "line", "textPayload")
# MetalLB logs no message, but this field, with the object as its value.
_MESSAGE_AS_KEY = "start reconcile"


def parse(text: str) -> Record:
    """A line that is nested too deeply gives an empty record in the format TOO_DEEP."""
    try:
        return parse_known(text) or _parse_damaged(text.strip())
    except RecursionError:
        return Record(TOO_DEEP, None, "", {})


def starts_record(text: str) -> bool:
    return _RECORD_START.match(text) is not None


def parse_known(text: str) -> Record | None:
    """None unless a logger's header starts the text."""
    if text.startswith("{"):
        return _from_fields(JSON, read_json(text))
    if header := _ZAP_HEADER.match(text):
        return _zap_console(header[1], header[2], text[header.end() :])
    if header := _KLOG.match(text):
        return _klog("klog", header[1], header[2] or "", text[header.end() :], text[0])
    if _LOGFMT.match(text):
        return _from_fields("logfmt", read_pairs(text))
    if header := _COUNTER.match(text):
        record = _console("logrus", header[1], "", text[header.end() :])
        record.level = level_named(text[:4])
        return record
    if layout := layouts.match_header(text):
        return _from_layout(*layout)
    header = _HEADER.match(text)
    if not header or not header.end():
        return None
    stamp, level, rest = header[1], header[2] or "", text[header.end() :]
    # glog prints this before each line until its flags are parsed.
    rest = rest.removeprefix("logging before flag.Parse: ")
    # A collector's time, or a second logger's header, may stand before a whole record.
    if _INNER_RECORD.match(rest) and (inner := parse_known(rest)):
        inner.stamp = inner.stamp or stamp
        return inner
    if level == "FATAL" and text.endswith(f"FATAL:  {rest}"):
        level = "ERROR"  # PostgreSQL has ended one session.
    return _console(CONSOLE if level else GO_LOG, stamp, level, rest)


def _from_layout(format: str, header: re.Match[str]) -> Record:
    parts, message = header.groupdict(""), header.string[header.end() :]
    fields: Fields = {}
    if format == layouts.TRACING:
        for span in reversed(_SPAN_FIELDS.findall(parts["spans"])):
            fields |= read_unquoted_pairs(span)
        if pairs := _PAIRS_TAIL.search(f" {message}"):
            fields = read_unquoted_pairs(message[pairs.start() :]) | fields
            message = message[: pairs.start()].rstrip()
        if sources := fields.get("error.sources"):
            fields["error"] = f"{fields.get('error', '')}: {sources}"
    elif format == layouts.PYTHON and (prefix := _OBJECT_PREFIX.match(message)):
        message, fields = message[prefix.end() :], {"object": prefix[1]}
    elif format == layouts.ANSIBLE:
        level = Level.INFO if message.endswith("...ignoring") else Level.ERROR
        why = _ANSIBLE_MESSAGE.search(message)
        error = read_quoted(why[1])[0].partition("\n")[0] if why else message
        return Record(format, None, TASK_FAILED, {"error": error}, level=level)
    stamp, level = (
        _GAP_BEFORE_ZONE.sub("", parts.get("stamp", "")) or None,
        level_named(parts["level"]),
    )
    return Record(format, stamp, message, fields, parts.get("logger", ""), "", level)


def _parse_damaged(text: str) -> Record:
    """A record behind indentation or an unknown prefix, or one that has lost its header."""
    start = _RECORD_START.search(text, 0, _LONGEST_PREFIX)
    prefix = text[: start.start()] if start else text
    # What follows a sentence or a key is part of the message, not a record of its own.
    is_prefix = start and not prefix.endswith(("=", '"', ":")) and _is_record(text, start)
    if record := parse_known(text[len(prefix) :] if is_prefix else text):
        return record
    caller = _CALLER.match(text)
    body = text[caller.end() :] if caller else text
    if body.startswith('"') or _KLOGR.match(body):
        return _klog(PLAIN, None, caller[1] if caller else "", body)
    return _console(PLAIN, None, "", text)


def _is_record(text: str, start: re.Match[str]) -> bool:
    """False for the fields or the date that a message merely holds."""
    rest = text[start.start() :]
    if rest.startswith("{"):
        return '"msg"' in rest or '"message"' in rest
    if _LOGFMT.match(rest):
        return "msg=" in rest
    return not rest[0].isdigit() or text.count(" ", 0, start.start()) <= 3


def _from_fields(format: str, fields: Fields) -> Record:
    if "msg" not in fields:
        format, fields = _flattened(format, fields)
    stamp = fields.get("ts") or _first(fields, _TIME_KEYS)
    if not isinstance(stamp, (str, float, int)):
        stamp = None
    message = fields.get("msg") or _first(fields, _MESSAGE_KEYS)
    if not isinstance(message, str):
        message = _text(fields, _ENVELOPE_KEYS)
        if _MESSAGE_AS_KEY in fields:
            message, fields["key"] = _MESSAGE_AS_KEY, fields[_MESSAGE_AS_KEY]
    if _INNER_RECORD.match(message) and (inner := parse_known(message.rstrip())):
        inner.stamp = stamp or inner.stamp
        return inner
    logger, caller = _text(fields, _LOGGER_KEYS), _text(fields, _CALLER_KEYS)
    return Record(format, stamp, message, fields, logger, caller, _level_in(fields))


def _flattened(format: str, fields: Fields) -> tuple[str, Fields]:
    """Lifts the fields that tracing, Quarkus and .NET nest, and renames Python's logger name."""
    if "levelname" in fields and "name" in fields:
        fields["logger"] = fields.pop("name")
    if isinstance(own := fields.get("fields"), dict) and "target" in fields:
        spans = fields.get("spans")
        for span in reversed(spans) if isinstance(spans, list) else (fields.get("span"),):
            if isinstance(span, dict):
                own |= {key: value for key, value in span.items() if key != "name"}
        kept = {key: fields[key] for key in ("timestamp", "level") if key in fields}
        return layouts.TRACING, own | kept | {"logger": fields["target"]}
    context = fields.get("mdc") or fields.get("contextMap")
    return format, context | fields if isinstance(context, dict) else fields


def _level_in(fields: Fields) -> Level:
    if word := _text(fields, _LEVEL_KEYS):
        return level_named(word[:20])
    if isinstance(number := fields.get("level"), int) and "pid" in fields:
        return NUMBERED.get(number, Level.UNKNOWN)
    # Serilog leaves out the level Information.
    if "@t" in fields:
        return Level.INFO
    # Kubernetes' own JSON gives a verbosity to every line but an error.
    if "v" in fields:
        return Level.INFO
    return Level.ERROR if "err" in fields and "caller" in fields else Level.UNKNOWN


def _first(fields: Fields, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if key in fields:
            return fields[key]
    return None


def _text(fields: Fields, keys: tuple[str, ...]) -> str:
    value = _first(fields, keys)
    return value if isinstance(value, str) else ""


def _klog(format: str, stamp: str | None, caller: str, body: str, letter: str = "") -> Record:
    level = level_named(letter)
    if '"=' in body and (klogr := _KLOGR.match(body)):
        fields = read_pairs(body[klogr.end() :])
        logger = klogr[1] or fields.get("logger", "")
        if "=" in logger:
            logger, fields = _without_values(logger, fields)
        return Record(format, stamp, fields.get("msg", ""), fields, logger, caller, level)
    if body.startswith('"'):
        message, rest = read_quoted(body)
        # library-go starts plain sentences with a quoted name.
        if not rest or _PAIRS_TAIL.match(rest) or rest.startswith(' "'):
            fields = read_pairs(rest)
            return Record(format, stamp, message, fields, fields.get("logger", ""), caller, level)
    return Record(format, stamp, body, {}, "", caller, level)


def _without_values(logger: str, fields: Fields) -> tuple[str, Fields]:
    """Cluster API once named its loggers like "controllers/Machine/namespace=a/machine=b"."""
    parts = [part.partition("=") for part in logger.split("/")]
    name = "/".join(key for key, equals, _ in parts if not equals)
    return name, {key: value for key, equals, value in parts if equals} | fields


def _zap_console(stamp: str, level: str, rest: str) -> Record:
    columns = rest.split("\t", 4)
    fields = read_json(columns.pop()) if len(columns) > 1 and columns[-1][:1] == "{" else {}
    message = columns.pop()
    caller = columns.pop() if columns and ".go:" in columns[-1] else ""
    logger = columns[0] if columns else ""
    return Record("zap console", stamp, message, fields, logger, caller, level_named(level))


def _console(format: str, stamp: str | None, level: str, rest: str) -> Record:
    """Any layout of: logger, caller, message, fields. All but the message may be missing."""
    logger = caller = ""
    name = _DOTTED_LOGGER.match(rest) or _LOGGER.match(rest)
    if level and name and not _NOT_A_LOGGER.match(rest):
        logger, rest = name[1], rest[name.end() :]
    if place := _CALLER.match(rest):
        caller, rest = place[1], rest[place.end() :]
    message, fields = _split_fields(rest)
    if "msg" in fields and "level" in fields:
        # All before the fields was a log viewer's prefix.
        inner = _from_fields(format, fields)
        column = _DATE.search(message)
        inner.stamp = inner.stamp or stamp or (column[0] if column else None)
        return inner
    logger = logger or _text(fields, _LOGGER_KEYS)
    return Record(format, stamp, message, fields, logger, caller, level_named(level))


def _split_fields(text: str) -> tuple[str, Fields]:
    pairs = _PAIRS_TAIL.search(text)
    json = _JSON_TAIL.search(text)
    if json and not (pairs and pairs.start() < json.start()):
        return text[: json.start()].rstrip(), _json_then_pairs(text[json.start() :])
    if pairs is None:
        return text, {}
    # In "failed to create /v1, Kind=Secret for ...", the sentence goes on.
    is_sentence = text.endswith((",", ":"), 0, pairs.start()) or "rpc error" in text[: pairs.end()]
    if is_sentence:
        return text, {}
    return text[: pairs.start()].rstrip(), read_pairs(text[pairs.start() :])


def _json_then_pairs(text: str) -> Fields:
    """Some logr adapters print the context as JSON, and the error after it."""
    end = None if text.endswith("}") else _PAIRS_AFTER_JSON.search(text)
    if end is None:
        return read_json(text)
    return read_json(text) | read_pairs(text[end.end() :])
