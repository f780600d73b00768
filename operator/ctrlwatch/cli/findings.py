"""`ctrlwatch findings`."""

from typing import Any

import click

from ctrlwatch.cli.installation import read_view, with_installation
from ctrlwatch.cli.options import (
    context_option,
    installation_option,
    kubeconfig_option,
    namespace_option,
)
from ctrlwatch.cli.reporting import Since, exit_code, fail_on_option, parse_since, print_report


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    show_default=True,
    help="The list's format.",
)
@click.option("-v", "--verbose", is_flag=True, help="List every finding, with its whole message.")
@click.option(
    "--since",
    metavar="DURATION|TIME",
    callback=parse_since,
    help="Also list what has ended since then, like 24h.",
)
@namespace_option
@fail_on_option
@context_option
@kubeconfig_option
@installation_option
def findings(
    output: str,
    verbose: bool,
    since: Since,
    namespaces: tuple[str, ...],
    fail_on: str,
    **connection: Any,
) -> None:
    """List what the operator in a cluster has found.

    Exits with 1 when something is firing, and with 2 when the list cannot be read or is not
    current.
    """
    with_history = since(0) is not None
    view = with_installation(
        lambda found: read_view(found, with_history=with_history), **connection
    )
    start = since(view.now)
    report = view.report(view.lasting_to(start)).narrowed(None, namespaces)
    print_report(report, output, verbose=verbose)
    for caveat in (*view.caveats(start), *view.not_seen()):
        click.echo(caveat, err=True)
    raise click.exceptions.Exit(2 if view.is_stale else exit_code(report, fail_on))
