"""`ctrlwatch analyze` on whole must-gathers, objects included, beside mtail on their pod logs."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import mtail, usage
from benchmarks.figures import MB, Figure, expect
from benchmarks.inputs import must_gather as inputs
from benchmarks.options import Options
from benchmarks.rows.analyze import analyze
from benchmarks.usage import Usage, median


def beside_mtail(options: Options) -> Iterator[Figure]:
    """analyze on each --capture, unpacked, beside mtail and --baseline"""
    for number, given in enumerate(options.captures):
        yield from _measure(given.name, inputs.unpack(given, options.folder / str(number)), options)
    if not options.captures:
        yield from _measure("generated", inputs.write(options.folder), options)


def _measure(name: str, root: Path, options: Options) -> Iterator[Figure]:
    _, expected = analyze(root, "--jobs=1")
    logs = [path for path in root.glob(inputs.POD_LOGS) if path.read_bytes().strip()]
    expect("pod logs not read", max(0, len(logs) - expected["stats"]["sources"]), 0)

    def run() -> list[Usage]:
        cost, report = analyze(root)
        expect("findings", report["findings"], expected["findings"])
        costs = [cost, mtail.count(root / inputs.POD_LOGS, options.folder)[0]]
        if options.baseline:
            costs.append(usage.run(options.baseline.absolute(), "analyze", "-o", "json", root)[0])
        return costs

    ours, peer, *baselines = map(median, zip(*(run() for _ in range(options.runs)), strict=True))
    yield Figure(f"{name}: size of the logs", expected["stats"]["bytes"] / MB, "MB")
    yield Figure(f"{name}: ctrlwatch elapsed", ours.wall, "s")
    yield Figure(f"{name}: ctrlwatch CPU", ours.cpu, "s")
    yield Figure(f"{name}: mtail elapsed", peer.wall, "s")
    yield Figure(f"{name}: mtail CPU", peer.cpu, "s")
    yield Figure(f"{name}: ctrlwatch over mtail", ours.wall / peer.wall, "times", most=2)
    for baseline in baselines:
        yield Figure(f"{name}: baseline CPU", baseline.cpu, "s")
        yield Figure(f"{name}: ctrlwatch over the baseline", ours.wall / baseline.wall, "times")
