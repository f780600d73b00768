"""Logs with a prefix on each line: a log viewer's columns, or the time at which a CI job ran."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from ctrlwatch.bundles.exports import order
from ctrlwatch.bundles.exports.fields import FieldNames, Fields, LogRow, read_time, unwrapped
from ctrlwatch.bundles.exports.saved_text import SavedText, lines_in
from ctrlwatch.logs.reading.formats import starts_record
from ctrlwatch.logs.reading.times import Clock

_SAMPLE_LINES = 200
_MOST_LINES_IN_A_ROW = 10_000
_ISO = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)"
_GRAFANA = re.compile(rf"\d{{13}}\t(?P<time>{_ISO})\t")
_LOGCLI = re.compile(rf'(?P<time>{_ISO}) \{{(?P<labels>(?:\w++="(?:[^"\\]|\\.)*+",? ?)*+)\}} ++')
_AWS_TAIL = re.compile(rf"(?P<time>{_ISO})(?<=\.\d{{6}}\+00:00) (?P<stream>\w*+[-/.][^\s:]++) ")
_LABEL = re.compile(r'(\w++)="([^"]*)"')
# `gh run view --log` adds the job and the step.
_JOB_TIME = re.compile(
    rf"^(?:[^\t\n]{{1,200}}\t[^\t\n]{{1,200}}\t)?\ufeff?\[?({_ISO})\]? (?:\d\d[OE][ +])?",
    re.MULTILINE,
)
# As GitHub Actions, Azure Pipelines and GitLab write it.
_RUNNER_TIME = re.compile(r"\.\d{7}Z |Z \d\d[OE]")


def read_columns(text: SavedText, names: FieldNames) -> Iterator[LogRow] | None:
    """None unless Grafana, logcli or `aws logs tail` printed the text."""
    for columns in (_GRAFANA, _LOGCLI):
        if any(map(columns.match, text.top)):
            return map(unwrapped, _rows(columns, text.lines(), names))
    # A logger's own time and name look the same, but no second header follows them.
    for line in islice(lines_in([text.head]), _SAMPLE_LINES):
        if (prefix := _AWS_TAIL.match(line)) and order.is_log_line(line[prefix.end() :]):
            return map(unwrapped, _rows(_AWS_TAIL, text.lines(), names))
    return None


def _rows(columns: re.Pattern[str], lines: Iterable[str], names: FieldNames) -> Iterator[LogRow]:
    """A line without the columns continues the row before it."""
    row, more = None, list[str]()
    for number, line in enumerate(lines, 1):
        prefix = columns.match(line)
        if row and (prefix or len(more) >= _MOST_LINES_IN_A_ROW):
            yield row._replace(text=row.text + "".join(more))
            row, more = row._replace(number=number, text=""), []
        if prefix:
            parts = prefix.groupdict()
            labels = dict(_LABEL.findall(parts.get("labels", "")))
            fields = Fields({"labels": labels, "logStreamName": parts.get("stream")}, names)
            row = LogRow(
                number, line[prefix.end() :], parts["time"], fields.writer(), spans_lines=True
            )
        elif row:
            more.append(line)
    if row:
        yield row._replace(text=row.text + "".join(more))


def printed_by_job(text: SavedText) -> float | None:
    """The time of the first line, if the times before the lines are a CI job's and not the log's.

    Some runners write them in a way of their own. Otherwise they stand still while the log's go on.
    """
    if not any(map(_JOB_TIME.match, text.top)):
        return None
    head = text.head
    first = list(islice(_JOB_TIME.finditer(head), _SAMPLE_LINES))
    printed = read_time(first[0][1])
    if len(first) > 1 and all(_RUNNER_TIME.search(prefix[0]) for prefix in first):
        return printed
    clock = Clock(printed or 0)
    lines = ((each[1], head[each.end() : each.end() + 500]) for each in _JOB_TIME.finditer(head))
    records = islice((line for line in lines if starts_record(line[1])), _SAMPLE_LINES)
    times = [
        (outer, own)
        for stamp, line in records
        if (outer := read_time(stamp)) and (own := order.own_time(line.partition("\n")[0], clock))
    ]
    # A longer step may be one between two zones.
    steps = [(b - a, abs(d - c)) for (a, c), (b, d) in pairwise(times) if 0.5 < abs(d - c) < 600]
    still = sum(0 <= outer < own / 20 for outer, own in steps)
    return printed if still >= max(2, len(steps) * 0.8) else None


def without_job_times(block: str) -> str:
    return _JOB_TIME.sub("", block)
