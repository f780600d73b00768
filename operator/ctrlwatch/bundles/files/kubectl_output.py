"""Splits what kubectl prints into documents and logs.

`kubectl cluster-info dump` mixes the two in one stream, with a marker line around each log. A file
of objects is the same thing with no logs in it. It may hold the output of several commands, with
any other text between them.
"""

import re
from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import NamedTuple

from ctrlwatch.bundles.errors import BadFileError
from ctrlwatch.bundles.files.decompression import CHUNK_BYTES
from ctrlwatch.logs.reading.formats import parse
from ctrlwatch.logs.reading.levels import Level
from ctrlwatch.logs.reading.wrappers import unwrap
from ctrlwatch.model.refs import ObjectRef

LARGEST_DOCUMENT_BYTES = 256 << 20

_START = re.compile(rb"==== START logs for container (\S+) of pod ([^\s/]+)/(\S+) ====")
_END = re.compile(rb"==== END logs for container ")
_KUBECTL_WARNING = re.compile(
    rb"Warning: |Error from server|No resources found"
    rb"|[IWE]\d{4} .{0,40} (?:warnings|memcache|request|loader|gcp)\.go:"
)
_TOP_KEYS = rb"(?:apiVersion|kind|items|metadata)"
_TOP_KEY = re.compile(rb"%b:" % _TOP_KEYS)
# An audit event and a line of a log may start with a kind too, but no metadata follows it.
_JSON_TYPE = rb'(?:"(?:apiVersion|kind)": ?"[^"]*", ?)'
_JSON_BODY = rb'(?:"metadata": ?\{|"items": ?\[)'
_OBJECT = re.compile(
    rb'(?:\[\s*)?\{(?:\s+"%b"|%b+%b)|(?:- )?apiVersion: ' % (_TOP_KEYS, _JSON_TYPE, _JSON_BODY)
)
# Indented, it may be part of something else, unless a prompt, a fence or an empty line is above it.
_FIRST_OBJECT = re.compile(
    rb"(?:^|(?:\A|\n\n|(?:```| get ).*\n) ++)(?:%b)" % _OBJECT.pattern, re.MULTILINE
)
_OPENS_JSON = re.compile(
    rb'(?:\[|\[?\{)\s*$|\[?\{ ?%b*%b|\{ ?"%b".*,$' % (_JSON_TYPE, _JSON_BODY, _TOP_KEYS)
)
_OPENS_YAML = re.compile(rb"(?!error:|panic:)[a-z]\w*:(?!\S)|- %b:" % _TOP_KEYS)
_OPENS_INDENTED = re.compile(rb"( ++)(?:apiVersion: |\{\s*$)")
_CONTINUES_YAML = re.compile(rb"[\s#]|-(?!--)|%b" % _OPENS_YAML.pattern)
_HAS_OBJECT = re.compile(rb'^(?:- )?%b:|"%b" ?:' % (_TOP_KEYS, _TOP_KEYS), re.MULTILINE)
_NESTED_KEY = re.compile(rb" ++(?:- )?[\w./-]++:(?!\S)")
_UNINDENTED = re.compile(rb"\n(?=[^\s-]|---)")
_LONGEST_PREAMBLE = 8192
_MOST_LINES_OF_PROSE = 5


class LogSection(NamedTuple):
    pod: ObjectRef
    container: str
    lines_before: int
    chunks: Iterator[bytes]


class PastedLog(NamedTuple):
    """The text around the documents. They are replaced by empty lines, to keep line numbers."""

    content: bytes


def is_recognised(name: str, text: BufferedReader) -> bool:
    head = text.peek()
    if _START.match(head.lstrip()):
        return True
    if not (first := _FIRST_OBJECT.search(head, 0, _LONGEST_PREAMBLE)):
        return False
    above, below = head[: first.start()], head[first.start() :]
    # A log may quote a manifest, or have one pasted above it. Only a dump starts with a list.
    may_be_log = _has_log_line(above) or (name.endswith(".log") and b"items" not in below[:100])
    return not (may_be_log and _has_log_line(below))


def split(name: str, text: BufferedReader) -> Iterator[bytes | LogSection | PastedLog]:
    """Each document as bytes, and each log as a section that must be read at once."""
    blocks, rest = _Blocks(text), _OtherText(name)
    line, follows_yaml = blocks.line(), False
    while line:
        number = blocks.lines - line.endswith(b"\n")
        indent = match[1] if (match := _OPENS_INDENTED.match(line)) else b""
        first = line.removeprefix(indent)
        if start := _START.match(line):
            container, *pod = (each.decode(errors="replace") for each in start.groups())
            yield LogSection(ObjectRef("Pod", *pod), container, blocks.lines, _log(blocks))
            line = blocks.line()
        elif (is_json := _OPENS_JSON.match(first)) or _OPENS_YAML.match(first):
            document, line = (_json if is_json else _yaml)(name, first, indent, blocks)
            if _HAS_OBJECT.search(document):
                follows_yaml = not is_json
                yield document
            else:
                rest.add(number, document)
        elif follows_yaml and not rest.has_log_line and _NESTED_KEY.match(line):
            advice = f"a line above line {number + 1} may have been wrapped"
            raise BadFileError(name, "YAML that is broken by other text", advice)
        else:
            rest.add(number, line)
            line = blocks.line()
    if rest.has_log_line or rest.prose_lines > _MOST_LINES_OF_PROSE:
        yield PastedLog(bytes(rest.content))


def whole(name: str, pieces: Iterable[bytes]) -> bytes:
    document = bytearray()
    _extend(name, document, pieces)
    return bytes(document)


def _yaml(name: str, line: bytes, indent: bytes, blocks: "_Blocks") -> tuple[bytes, bytes]:
    """The document that starts with `line`, and the line after it. A repeated key ends it."""
    document, keys = bytearray(), set[bytes]()
    while True:
        document += line
        if key := _TOP_KEY.match(line):
            keys.add(key[0])
        _extend(name, document, () if indent else blocks.until(_UNINDENTED))
        following = blocks.line()
        line = following.removeprefix(indent)
        if not _CONTINUES_YAML.match(line) or line.startswith(tuple(keys)):
            return bytes(document), following


def _json(name: str, line: bytes, indent: bytes, blocks: "_Blocks") -> tuple[bytes, bytes]:
    """The document that starts with `line`, and the line after it."""
    document = bytearray(line)
    is_closed = line.rstrip().endswith((b"}", b"]"))
    while not is_closed:
        _extend(name, document, () if indent else blocks.until(_UNINDENTED))
        line = blocks.line().removeprefix(indent)
        is_closed = not line or line.startswith((b"}", b"]"))
        # A prompt may follow on the same line.
        document += line[: 2 if line.startswith(b"}]") else 1] if is_closed else line
    return bytes(document), blocks.line()


def _extend(name: str, document: bytearray, pieces: Iterable[bytes]) -> None:
    for piece in pieces:
        document += piece
        _check_size(name, document)
    _check_size(name, document)


class _OtherText:
    """Collects what is neither a document nor one of kubectl's own warnings."""

    def __init__(self, name: str) -> None:
        self.content = bytearray()
        self.prose_lines = 0
        self.has_log_line = False
        self._name = name
        self._lines = 0

    def add(self, lines_before: int, text: bytes) -> None:
        if text.startswith((b"---", b"```", b"#", b"\n")) or _KUBECTL_WARNING.match(text):
            return
        self.content += b"\n" * (lines_before - self._lines) + text
        self._lines = lines_before + text.count(b"\n")
        self.prose_lines += 1
        self.has_log_line = self.has_log_line or _has_log_line(text)
        _check_size(self._name, self.content)


def _has_log_line(text: bytes) -> bool:
    for line in text.splitlines():
        if not (_CONTINUES_YAML.match(line) or _OBJECT.match(line) or _KUBECTL_WARNING.match(line)):
            found = unwrap(line[:2000].decode(errors="replace"))
            record = parse(found.text)
            if found.wrapper or record.stamp or record.level is not Level.UNKNOWN:
                return True
    return False


def _log(blocks: "_Blocks") -> Iterator[bytes]:
    # A log with no last line end runs into the marker.
    yield from blocks.until(_END)
    blocks.line()


def _check_size(name: str, document: bytearray) -> None:
    if len(document) > LARGEST_DOCUMENT_BYTES:
        raise BadFileError(name, f"a list of objects of over {LARGEST_DOCUMENT_BYTES >> 20} MB")


class _Blocks:
    """Moves through a stream in blocks of whole lines. Only a very long line is cut."""

    def __init__(self, text: BufferedReader) -> None:
        self.lines = 0
        self._text = text
        self._block = b""
        self._position = 0

    def line(self) -> bytes:
        """Empty at the end."""
        self._fill()
        return self._take(self._block.find(b"\n", self._position) + 1 or len(self._block))

    def until(self, pattern: re.Pattern[bytes]) -> Iterator[bytes]:
        """The text before the next match. A match that starts with a line end leaves that out."""
        behind = pattern.pattern.startswith(rb"\n")
        while self._fill():
            if match := pattern.search(self._block, self._position - behind):
                yield self._take(match.start() + behind)
                return
            yield self._take(len(self._block))

    def _fill(self) -> bool:
        if self._position >= len(self._block):
            last, more = self._block[-1:] or b"\n", self._text.read(CHUNK_BYTES)
            self._block, self._position = last + more + self._text.readline(CHUNK_BYTES), 1
        return self._position < len(self._block)

    def _take(self, end: int) -> bytes:
        taken, self._position = self._block[self._position : end], end
        self.lines += taken.count(b"\n")
        return taken
