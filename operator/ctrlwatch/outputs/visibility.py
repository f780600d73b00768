"""What a namespace may learn of a finding. Whatever is written into a namespace passes here.

- ctrlwatch's own namespace sees every finding whole.
- A controller's registration and pods see its own findings whole: those come from its log.
- Anywhere else, only that namespace's objects are named, and the rest are counted. Controllers are
  named, but not placed. Log text stays in the log's namespace, and a status in its object's.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from ctrlwatch.detectors.helpers.phrases import object_list
from ctrlwatch.model.finding import Finding
from ctrlwatch.model.refs import ObjectRef
from ctrlwatch.model.registration import KIND
from ctrlwatch.model.text import counted

_WORD = re.compile(r"[^\s/=:,]+")


def seen_on(finding: Finding, viewer: ObjectRef, own_namespace: str) -> Finding:
    """The finding as it may be shown in an Event on `viewer`, or in its status."""
    if (viewer.namespace or "default") == own_namespace:
        return finding
    description = finding.description
    is_hidden = partial(_is_hidden, viewer)
    if any(map(is_hidden, finding.held_up)):  # They are not from its log.
        names = object_list(finding.held_up), _narrowed_list(finding.held_up, viewer)
        finding = replace(finding, holds_up=finding.holds_up.replace(*names))
    if _is_its_controllers(finding, viewer):
        return finding
    lists = sorted(_lists(finding), key=lambda refs: -len(object_list(refs)))
    narrowed = [refs for refs in lists if any(map(is_hidden, refs))]
    involved = chain(*narrowed, description.affected, description.members, description.objects)
    hidden_words = {ref.home or ref.name for ref in involved if is_hidden(ref)}
    has_the_log = finding.controller is not None and any(
        ref.kind == "Pod" and not is_hidden(ref) for ref in description.affected
    )
    # Of a group, the log's text may be about any member.
    shows_log = has_the_log and not narrowed
    is_own_quote = description.quoted and description.quoted.namespace == viewer.namespace != ""
    seen = replace(
        finding,
        because=_narrowed_text(finding.because, narrowed, viewer),
        caution=finding.caution if shows_log else "",
        grant_commands=_without(finding.grant_commands, hidden_words),
        description=replace(
            description,
            summary=_narrowed_text(description.summary, narrowed, viewer),
            aside=_narrowed_text(description.aside, narrowed, viewer),
            quote=description.quote if shows_log or is_own_quote else "",
            commands=_without(description.commands, hidden_words),
        ),
    )
    # Only what is said of a namespaced subject is sure to stay within one namespace.
    is_at_home = viewer.namespace and finding.subject and not is_hidden(finding.subject)
    if description.lists is None and not is_at_home:
        seen = _without_names(seen)
    if seen.commands != finding.commands or seen.message != finding.message:
        seen.pointer = f"Administrators see more with: ctrlwatch explain {finding.id}."
    return seen


def _is_its_controllers(finding: Finding, viewer: ObjectRef) -> bool:
    controller = finding.controller
    if controller is None:
        return False
    is_own_pod = viewer.kind == "Pod" and viewer in finding.description.affected
    return is_own_pod or viewer == (KIND, controller.namespace, controller.name)


def _is_hidden(viewer: ObjectRef, ref: ObjectRef) -> bool:
    """The Events of objects without a namespace lie in `default`, and name only such objects."""
    if viewer.namespace:
        return ref.home != viewer.namespace
    return bool(ref.home) and (ref.namespace, ref.name) != ("", viewer.name)


def _lists(finding: Finding) -> Iterator[Sequence[ObjectRef]]:
    """Those that its message may hold, which goes on with its first cause."""
    each: Finding | None = finding
    while each:
        yield from each.description.lists or ()
        if each.subject:
            yield (each.subject,)
        each = next(iter(each.causes), None)


def _narrowed_text(text: str, lists: list[Sequence[ObjectRef]], viewer: ObjectRef) -> str:
    """A later clause that is only about hidden objects goes, with all that it says of them."""
    for refs in filter(None, lists):
        names = object_list(refs)
        if all(_is_hidden(viewer, ref) for ref in refs):
            first, *later = text.split("; ")
            text = "; ".join([first, *(clause for clause in later if names not in clause)])
        text = text.replace(names, _narrowed_list(refs, viewer))
    return text


def _narrowed_list(refs: Sequence[ObjectRef], viewer: ObjectRef) -> str:
    own = [ref for ref in refs if not _is_hidden(viewer, ref)]
    own.sort(key=lambda ref: ref.name != viewer.name)
    others = [ref for ref in refs if _is_hidden(viewer, ref)]
    if not all(ref.namespace for ref in others):
        where = "elsewhere"
    else:
        where = "in other namespaces" if others[1:] else "in another namespace"
    rest = f"{counted(len(others), 'object')} {where}"
    return f"{object_list(own)}{',' * (len(own) > 1)} and {rest}" if own else rest


def _without(commands: tuple[str, ...], words: set[str]) -> tuple[str, ...]:
    return tuple(command for command in commands if words.isdisjoint(_WORD.findall(command)))


def _without_names(finding: Finding) -> Finding:
    """For a stored finding, of whose text it is not known what it names."""
    description = replace(
        finding.description,
        summary=f"{finding.reason}, which ctrlwatch reported before it restarted",
        advice=f"Read the runbook: ctrlwatch explain {finding.reason}.",
        quote="",
        commands=(),
    )
    return replace(finding, description=description, because="", holds_up="")
