"""What the operator may not read, so that its silence is not taken for health."""

from ctrlwatch.model.text import counted, listing, printable
from ctrlwatch.outputs.reports.record import Plain

MOST_GROUPS = 100
_NAMED_GROUPS = 3
_NO_KINDS = (
    "Not seen: the status of custom resources, and Warning Events. ctrlwatch cannot list the "
    "cluster's kinds, and its log says why."
)
_NO_WARNINGS = "Not seen: Warning Events. That needs the chart's rbac.view, and watch on Events."


class Unread(Plain, frozen=True):
    """It is stored with the open findings, and its fields are those of JSON."""

    custom_kinds: int | None = 0
    """Those whose status is read in no namespace. None if the kinds cannot be listed."""
    groups: tuple[str, ...] = ()
    """The first of their API groups."""
    warning_events: bool = False

    def sentences(self, *, with_names: bool) -> list[str]:
        """Without names, they tell a tenant nothing of what else is installed."""
        if self.custom_kinds is None:
            return [_NO_KINDS]
        kinds = "some custom kinds"
        if with_names:
            groups = printable(listing(self.groups, _NAMED_GROUPS))
            kinds = f"{counted(self.custom_kinds, 'custom kind')}, in {groups}"
        statuses = (
            f"Not seen: the status of {kinds}. The chart's rbac.customResources adds those that "
            "hold no credentials."
        )
        return [statuses] * bool(self.custom_kinds) + [_NO_WARNINGS] * self.warning_events
