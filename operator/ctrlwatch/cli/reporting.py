"""What `analyze`, `scan` and `findings` share: options, the report and the exit code."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, NoReturn, TypeVar

import click

from ctrlwatch.bundles.collection import Collection
from ctrlwatch.bundles.errors import InputError
from ctrlwatch.cli.errors import UnusableError
from ctrlwatch.cli.options import config_option, namespace_option, threshold_option
from ctrlwatch.engine.config import parse_settings
from ctrlwatch.logs.meaning.patterns import compile_patterns
from ctrlwatch.model.finding import State
from ctrlwatch.model.reasons import Severity
from ctrlwatch.model.registration import Config
from ctrlwatch.model.settings import Settings
from ctrlwatch.model.text import printable
from ctrlwatch.model.times import parse_duration, parse_time
from ctrlwatch.outputs.reports import json_report, terminal
from ctrlwatch.outputs.reports.report import Report

Command = TypeVar("Command", bound=Callable[..., Any])
Since = Callable[[float | None], float | None]
"""Takes the time at which the input ends."""

_ERASE = "\r\x1b[2K"


class ReportOptions(NamedTuple):
    output: str
    verbose: bool
    since: Since
    namespaces: tuple[str, ...]
    fail_on: str
    thresholds: Settings
    config: Config


def parse_since(_context: click.Context, _option: click.Parameter, text: str | None) -> Since:
    if text is None:
        return lambda _end: None
    try:
        if "-" in text:
            moment = parse_time(text)
            return lambda _end: moment
        seconds = parse_duration(text)
    except ValueError:
        raise UnusableError(
            f'--since: "{printable(text, 40)}" is neither a duration like 2h '
            "nor a time like 2027-01-31T09:00:00Z"
        ) from None
    return lambda end: None if end is None else end - seconds


fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["critical", "warning", "info", "pending", "never"], False),
    default="warning",
    show_default=True,
    help="Exit with 1 if a finding of this severity or worse is firing. "
    "'pending' also counts findings that have not fired yet.",
)

_OPTIONS = (
    click.option(
        "-o",
        "--output",
        type=click.Choice(["text", "json", "html"], case_sensitive=False),
        default="text",
        show_default=True,
        help="The report's format.",
    ),
    click.option("-v", "--verbose", is_flag=True, help="Show every finding in full."),
    click.option(
        "--since",
        metavar="DURATION|TIME",
        callback=parse_since,
        help="Leave out what was over by then. A duration counts back from the input's end.",
    ),
    namespace_option,
    fail_on_option,
    threshold_option,
    config_option,
)


def report_options(command: Command) -> Command:
    """Adds one parameter for each field of ReportOptions."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def collecting(options: ReportOptions) -> Iterator[Collection]:
    settings = options.thresholds.over(parse_settings(options.config))
    patterns = compile_patterns(options.config.patterns) if options.config.patterns else None
    try:
        with closing(Collection(settings, patterns)) as collection:
            yield collection
    except InputError as error:
        raise UnusableError(str(error)) from None


@contextmanager
def progress_bar(label: str, shown_from: int) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of a step and the total. Draws on a terminal only, and erases itself."""
    done, shown = 0, -1
    is_terminal = sys.stderr.isatty()

    def advance(step: int, total: int) -> None:
        nonlocal done, shown
        done += step
        if is_terminal and total >= shown_from and (share := min(100, 100 * done // total)) > shown:
            shown = share
            click.echo(f"{_ERASE}{label} [{'#' * (share // 4):-<25}] {share}%", nl=False, err=True)

    try:
        yield advance
    finally:
        if shown >= 0:
            click.echo(_ERASE, nl=False, err=True)


def print_and_exit(whole: Report, options: ReportOptions) -> NoReturn:
    report = narrowed(whole, options)
    print_report(report, options.output, verbose=options.verbose)
    raise click.exceptions.Exit(exit_code(report, options.fail_on))


def narrowed(whole: Report, options: ReportOptions) -> Report:
    namespaces = whole.scope.namespaces if whole.scope else options.namespaces
    return whole.narrowed(options.since(whole.now), namespaces)


def print_report(report: Report, output: str, *, verbose: bool) -> None:
    if output == "json":
        click.echo(json_report.render(report))
    elif output == "html":
        from ctrlwatch.outputs.reports.html import page  # slow to import

        click.echo(page.render(report).encode())
    else:
        click.echo(terminal.render(report, terminal_width(), verbose=verbose), color=color())


def exit_code(report: Report, fail_on: str) -> int:
    heard = [each for each in report.findings if not (each.muted or each.unconfirmed)]
    if fail_on == "never":
        return 0
    if fail_on == "pending":
        return int(any(each.is_open for each in heard))
    least = Severity(fail_on).rank
    return int(any(each.state is State.FIRING and each.severity.rank >= least for each in heard))


def terminal_width() -> int:
    return shutil.get_terminal_size((100, 24)).columns


def color() -> bool | None:
    """For click.echo."""
    return False if os.environ.get("NO_COLOR") else None
