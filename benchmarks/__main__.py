import compileall
import os
import platform
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.figures import Figure, WrongAnswer
from benchmarks.options import Options
from benchmarks.rows import analyze, captures, fleet, follow, handover, must_gather, statuses

ROWS = {
    "hub": analyze.hub_log,
    "formats": analyze.other_formats,
    "small": analyze.small_file,
    "must-gather": must_gather.beside_mtail,
    "captures": captures.beside_mtail,
    "gigabyte": must_gather.gigabyte,
    "follow": follow.one_fast_stream,
    "idle": fleet.idle,
    "fleet": fleet.under_load,
    "statuses": statuses.few_failing,
    "statuses-failing": statuses.many_failing,
    "handover": handover.handover,
}
_FILE = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--log", type=_FILE, help="A log, or a .gz of one, in place of the generated one.")
@click.option("--must-gather", type=_FILE, help="A must-gather in place of the generated one.")
@click.option("--capture", "captures", type=_FILE, multiple=True, help="A whole must-gather.")
@click.option("--baseline", type=_FILE, help="Another ctrlwatch command to compare captures with.")
@click.option("--runs", type=click.IntRange(1), default=3, help="Runs to take the median of.")
@click.option("--seconds", type=click.IntRange(30), default=120, help="Of steady running.")
@click.option("--scale", type=click.FloatRange(0.02), default=1.0, help="Multiplies the fleet.")
def main(rows: tuple[str, ...], **options) -> None:
    """Runs those rows, or all. Exits 1 if a target is missed or an answer is wrong."""
    click.echo(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    # An installed package has its bytecode, and an edited checkout may not.
    compileall.compile_dir(Path(__file__).parents[1] / "operator", quiet=1)
    passed = [_run(name, options) for name in rows or ROWS]
    sys.exit(0 if all(passed) else 1)


def _run(name: str, options: dict) -> bool:
    row = ROWS[name]
    click.secho(f"\n{name}: {row.__doc__} (load average {os.getloadavg()[0]:.1f})", bold=True)
    figures: list[Figure] = []
    with TemporaryDirectory(prefix="ctrlwatch-bench-") as folder:
        try:
            for figure in row(Options(Path(folder), **options)):
                click.echo(f"  {figure}")
                figures.append(figure)
        except WrongAnswer as error:
            click.secho(f"  WRONG ANSWER: {error}", fg="red")
            return False
    return all(figure.meets_target for figure in figures)


main(prog_name="python -m benchmarks")
