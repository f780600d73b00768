"""What to do about an object that fails, by the cause of its error."""

import re
from typing import NamedTuple

from ctrlwatch.detectors.helpers.commands import kubectl
from ctrlwatch.detectors.helpers.phrases import named, object_list
from ctrlwatch.detectors.helpers.referents import is_built_in
from ctrlwatch.logs.meaning.causes import ErrorKind, cause_of, kind_of
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.text import is_name

_METRICS_API = re.compile(r"metrics\.k8s\.io|metrics API")
NO_METRICS_SERVER = (
    "Nothing answers for that metrics API. Install or repair metrics-server or, for custom and "
    "external metrics, their adapter."
)
_UNKNOWN = ("", "Read the object's status and Events.")
_BY_KIND = {
    ErrorKind.RBAC: (
        "refused by RBAC",
        "If it should be allowed to do this, grant it that; no restart is needed.",
    ),
    ErrorKind.QUOTA: (
        "refused by a quota",
        "Raise the ResourceQuota that the error names, free some of it, or ask for less.",
    ),
    ErrorKind.IMMUTABLE: (
        "an immutable field",
        "No retry can change that field. Undo the change that led to it, or delete the object "
        "that the error names, at the cost of what it runs or holds, so that it is made anew.",
    ),
    ErrorKind.TOO_LARGE: (
        "the request is too large",
        "No retry can store it. Make the object smaller: look for a list in its status that "
        "keeps growing, or a large annotation.",
    ),
    ErrorKind.INVALID: (
        "the API server finds its write invalid",
        "No retry can store it. Correct the field that the error names, or what it is made from.",
    ),
    ErrorKind.BUG: (
        "an unhandled exception",
        "This is a bug in the controller, often set off by a field that is missing. Look for one "
        "in the object, and report the error with its stack.",
    ),
    ErrorKind.OWNED_BY_ANOTHER: (
        "an object of that name belongs to another owner",
        "No retry takes it over. Give one of the two another name, or remove the object that the "
        "error names if it is a leftover.",
    ),
    ErrorKind.ADMISSION: (
        "denied by admission",
        "A webhook or policy rejects what it writes. Change the object to comply, or exempt it.",
    ),
    ErrorKind.WEBHOOK: ("", "Repair the webhook that the error names."),
    ErrorKind.CERTIFICATE: ("", "Replace or trust the certificate that the error is about."),
    ErrorKind.DISCOVERY: ("", "Repair or remove the aggregated API that the error names."),
    ErrorKind.THROTTLED: ("", "Have it make fewer calls, or raise the limit that it meets."),
    ErrorKind.NOT_SERVED: ("", "Install the CRD or API that the error names."),
    ErrorKind.UNAUTHORIZED: ("", "Its credentials are rejected. Renew them."),
    ErrorKind.UNREACHABLE: ("", "Check the server that the error names, and the network to it."),
    ErrorKind.PANIC: ("", "Report the panic to the controller's authors, with the object."),
    ErrorKind.TERMINATING: ("", "The namespace is being deleted. Find what holds that up."),
}
_NAMED = (ErrorKind.WEBHOOK, ErrorKind.ADMISSION, ErrorKind.QUOTA, ErrorKind.DISCOVERY)
BACKS_OFF = (
    "Its retries are backing off, so the next may be minutes away. With most controllers, a change "
    "to the object's spec brings it forward."
)
GAVE_UP = "It has stopped retrying, so then change the object's spec to have it tried again."


class Advice(NamedTuple):
    cause: str
    """A phrase, which is empty if the cause is unknown or has a reason of its own."""
    remedy: str
    commands: tuple[str, ...] = ()
    """Empty if the next step is to look at the object."""


def advise(error: str, subject: ObjectRef | None, missing: ObjectRef | None) -> Advice:
    """Only the cause and the commands name an object, so put `missing` in Description.lists."""
    if missing:
        return _for_missing(missing)
    kind = kind_of(error)
    if kind in (ErrorKind.NOT_SERVED, ErrorKind.UNREACHABLE) and is_about_metrics(error):
        return Advice("", NO_METRICS_SERVER, ("kubectl get apiservices",))
    advice = Advice(*_BY_KIND.get(kind, _UNKNOWN)) if kind else Advice(*_UNKNOWN)
    if kind is ErrorKind.QUOTA and subject and is_name(subject.namespace):
        return advice._replace(commands=(f"kubectl -n {subject.namespace} describe resourcequota",))
    return advice


def is_about_metrics(text: str) -> bool:
    return _METRICS_API.search(text) is not None


def _for_missing(missing: ObjectRef) -> Advice:
    remedy = "Create it, or correct the name that refers to it."
    commands = kubectl("get", missing)
    if missing.namespace:
        remedy += " If it is there, the controller looks for it in another namespace."
    elif is_built_in(missing.kind):
        remedy += " The error does not tell its namespace, which is often the controller's own."
        by_name = f"--field-selector metadata.name={missing.name}"
        commands = (f"kubectl get {missing.kind.lower()} --all-namespaces {by_name}",)
    return Advice(f"{object_list([missing])} is missing", remedy, commands)


def culprit(error: str) -> str:
    """For Description.culprit."""
    cause = cause_of(error)
    if cause is None:
        return ""
    # The other names are hosts and objects, which may differ from one failure to the next.
    is_named = cause.kind in _NAMED and cause.name
    return f"{cause.kind} error" + (f" ({named(cause.name)})" if is_named else "")
