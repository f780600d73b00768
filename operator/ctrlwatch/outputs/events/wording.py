"""An Event's message: what is wrong, why, and the fix.

It is one line, since `kubectl get` shows no more, and the commands come last, ready to copy.
"""

from itertools import accumulate

from ctrlwatch.model.finding import Finding
from ctrlwatch.model.text import counted
from ctrlwatch.model.times import format_duration

MAX_PROBLEM = 900
MAX_ADVICE = 400
MAX_COMMANDS = 1200
"""In characters. Each part has its own room, so that a long error cannot crowd out the fix."""


def firing_message(finding: Finding) -> str:
    problem = _problem(finding)
    advice = _cut(finding.advice, MAX_ADVICE)
    stop = "" if problem.endswith((".", "…")) else "."
    return f"{problem}{stop} Fix: {advice}{_whole_commands(finding)}"


def resolved_message(finding: Finding) -> str:
    if successor := finding.successor:
        return f"{finding.reason} goes on as {successor.id}, now that its controller is registered."
    start, end = finding.first_seen, finding.ended_at
    after = f" after {format_duration(end - start)}" if start and end and end > start else ""
    return f"Resolved{after}: {_cut(finding.description.summary, MAX_PROBLEM)}"


def _problem(finding: Finding) -> str:
    """A long list of objects gives way to the error."""
    error = finding.description.quotation(MAX_PROBLEM * 2 // 3)
    return _cut(finding.message_without_quote, MAX_PROBLEM - len(error)) + error


def _whole_commands(finding: Finding) -> str:
    """Half a command could do harm when pasted, so one that does not fit is left out."""
    commands = finding.commands
    fitting = sum(length <= MAX_COMMANDS for length in accumulate(map(len, commands)))
    note = run = ""
    if left_out := len(commands) - fitting:
        note = (
            f" Too long to show here: {counted(left_out, 'command')}; "
            f"see ctrlwatch explain {finding.id}."
        )
    if fitting:
        run = " Run: " + "; ".join(commands[:fitting])
    return note + run


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head = text[: limit - 2]
    last_space = head.rfind(" ", limit // 2)
    head = (head[:last_space] if last_space > 0 else head) + "…"
    return head + "»" * (head.count("«") > head.count("»"))
