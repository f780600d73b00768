"""Sums up what the cluster-wide watches may not read."""

from ctrlwatch.objects.statuses import has_status_to_read, is_event
from ctrlwatch.outputs.unread import MOST_GROUPS, Unread
from ctrlwatch.watches.source import ObjectSource


def unread_by(source: ObjectSource) -> Unread:
    """Kinds that hold credentials are left out, since no grant would have them read."""
    if source.error and source.served == {}:
        return Unread(None, warning_events=True)
    kinds = [each.kind for each in source.unread() if not each.holds_credentials]
    custom = list(filter(has_status_to_read, kinds))
    groups = sorted({kind.group for kind in custom})[:MOST_GROUPS]
    return Unread(len(custom), tuple(groups), any(map(is_event, kinds)))
