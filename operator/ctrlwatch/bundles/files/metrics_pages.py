"""Reads a saved /metrics page."""

import re
from io import BufferedReader

from ctrlwatch.bundles.errors import BadFileError
from ctrlwatch.bundles.files.decompression import chunks
from ctrlwatch.bundles.files.walk import InputFile
from ctrlwatch.model.activity_signals import MetricsScraped
from ctrlwatch.model.refs import Channel, Source

# A prompt or the headers may come first, and grep may have dropped the comments.
_START = re.compile(
    rb"(?:.*\n){0,20}?(?:# (?:HELP|TYPE) \w+ |(?:workqueue|controller_runtime)_\w+\{.*\} \d)"
)


def is_recognised(text: BufferedReader) -> bool:
    return _START.match(text.peek(), 0, 4096) is not None


def read(
    file: InputFile, text: BufferedReader, writer: Source, now: float
) -> MetricsScraped | None:
    """None for a page that is no controller's, unless the user named it."""
    # prometheus_client is slow to import.
    from ctrlwatch.objects.metrics_page import MetricsPage, NoControllerError
    from ctrlwatch.objects.series import PageError

    source = Source(writer.controller, writer.name, writer.pod, channel=Channel.METRICS)
    page = MetricsPage()
    try:
        for chunk in chunks(text):
            page.add(chunk)
        return page.signal(source, now)
    except PageError as error:
        if isinstance(error, NoControllerError) and not file.named:
            return None
        raise BadFileError(file.name, str(error)) from None
