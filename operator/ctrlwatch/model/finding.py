"""A finding: one problem, what is known about it, and what to do."""

from __future__ import annotations

import json
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from typing import NamedTuple, Self

from ctrlwatch.model.excerpt import abridged
from ctrlwatch.model.reasons import Reason, Scope, Severity, Symptom
from ctrlwatch.model.recurrence import Run
from ctrlwatch.model.refs import (
    TUNING_NAMESPACE,
    Channel,
    Controller,
    ObjectRef,
    qualified_resource,
)
from ctrlwatch.model.settings import Mute
from ctrlwatch.model.text import in_quotes, printable


class State(StrEnum):
    PENDING = "pending"
    FIRING = "firing"
    RESOLVED = "resolved"
    TRANSIENT = "transient"


_printable_key = lru_cache(maxsize=256)(printable)


class _IdentityFields(NamedTuple):
    reason: Reason
    controller: Controller | None
    subject: ObjectRef | None
    key: str
    """Tells apart the findings of a reason that groups, such as by normalised error."""


class Identity(_IdentityFields):
    """Outputs store its subject and key as they are, so both are made printable here."""

    __slots__ = ()

    def __new__(
        cls,
        reason: Reason,
        controller: Controller | None = None,
        subject: ObjectRef | None = None,
        key: str = "",
    ) -> Self:
        subject = subject and ObjectRef(*map(printable, subject))
        return tuple.__new__(cls, (reason, controller, subject, key and _printable_key(key)))

    @property
    def id(self) -> str:
        """Opaque, the same after a restart, and valid as a label value."""
        parts = [self.reason, self.controller and self.controller.path, self.subject, self.key]
        return sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def channel(self) -> Channel:
        return next((each for each in Channel if self.key.startswith(each.key())), Channel.LOG)

    @property
    def name_in_channel(self) -> str:
        return self.key.removeprefix(self.channel.key())


class Evidence(NamedTuple):
    source: str
    line: int
    """0 for something seen outside a log, such as in a pod's status."""
    text: str

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


class LogPlace(NamedTuple):
    pod: ObjectRef
    container: str
    time: float
    is_exit: bool
    """The time is that of the container's exit, to the second, and not that of a line."""


class Grant(NamedTuple):
    """Access that a user lacks, and that an RBAC fix would give."""

    user: str
    verbs: tuple[str, ...]
    group: str
    resource: str
    namespace: str
    """Empty for the whole cluster."""
    name: str = ""
    """Of the one object that is needed, where the log tells."""

    @property
    def qualified_resource(self) -> str:
        return qualified_resource(self.resource, self.group)

    @property
    def has_wildcard(self) -> bool:
        return "*" in "".join((*self.verbs, self.group, self.resource))

    @property
    def only_reads(self) -> bool:
        return {"get", "list", "watch"}.issuperset(self.verbs)


class Span(NamedTuple):
    start: float
    end: float


class Clause(NamedTuple):
    """One phrase in two tenses: for while a finding is open, and for after it has ended."""

    present: str
    past: str


LOGGED, REPORTED = ". Logged: ", ". It reports: "
"""Either continues a message with its quote."""


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


@dataclass(frozen=True, slots=True)
class Description:
    """What a detector has to say about a finding. Text from outside is already made printable."""

    summary: str
    """Holds names and figures, but no log text."""
    advice: str
    aside: str = ""
    """A clause for after the summary and its causes. It starts with "; "."""
    quote: str = ""
    """The error or panic as logged: only for the source's namespace and ctrlwatch's."""
    quoted: ObjectRef | None = None
    """The object whose status or Events the quote is from, if it is not from a log."""
    commands: tuple[str, ...] = ()
    guess: str = ""
    """Follows the advice, but only while no other finding explains this one."""
    brief: Clause | None = None
    """Continues "because CONTROLLER …" in an effect's message: "has no leader"."""
    details: Mapping[str, object] = field(default_factory=dict)
    affected: tuple[ObjectRef, ...] = ()
    """What a person would describe besides the subject: pods, or a group's Nodes or clusters."""
    lists: tuple[Sequence[ObjectRef], ...] | None = ()
    """The objects, besides the subject and the controller's pods, that the summary names, each
    list as `object_list` wrote it. Other namespaces are not shown them. None if not known."""
    members: Collection[ObjectRef] = ()
    """For a finding that groups: all the objects in it, so that mutes can name them."""
    blocked: Sequence[ObjectRef] = ()
    """The objects that only wait for its members."""
    suspect: Controller | None = None
    """For a finding of the whole cluster: the controller that is behind it, and may see it."""
    objects: tuple[ObjectRef, ...] = ()
    """Some of the objects whose reconciles it holds up, as a log names them. A kind may have its
    API group, as in "Gadget.example.com"."""
    culprit: str = ""
    """What is at fault, for an alert: "finalizer example.com/cleanup". It is a metric's label, so
    it holds only fixed words and names, and no figure that moves."""
    reconcilers: Collection[str] = ()
    """As the log names them, to match the finding with one from metrics."""
    grants: tuple[Grant, ...] = ()
    """Candidates for an RBAC fix. The engine decides which become commands."""
    severity: Severity | None = None
    """Replaces the reason's default, but not the user's choice."""
    symptom: Symptom | None = None
    managed_cluster: str = ""
    """The managed cluster that it is about, or whose agent was refused."""
    error_cause: str = ""
    """The key of its error's cause, in the table of causes."""
    explains: str = ""
    """It is the cause of every finding whose `error_cause` is this."""
    span: Span | None = None
    """The part of its life that a cause must overlap, if not all of it."""
    hit: Mapping[Controller, Span] = field(default_factory=dict)
    """For a finding of the whole cluster: the controllers that it hit, and when."""
    periods: tuple[Span, ...] = ()
    """The parts of its life in which it held, if it paused in between."""

    def quotation(self, most: int = 1000) -> str:
        lead = REPORTED if self.quoted else LOGGED
        return self.quote and lead + in_quotes(abridged(self.quote, most))


@dataclass(eq=False, slots=True)
class Finding:
    """One episode of a problem. If it ends and comes back, a new Finding has the same id."""

    identity: Identity
    id: str
    state: State
    severity: Severity
    description: Description
    first_seen: float | None
    last_seen: float | None
    fired_at: float | None = None
    ended_at: float | None = None
    count: int = 0
    evidence: list[Evidence] = field(default_factory=list)
    """The first lines and the latest."""
    place: LogPlace | None = None
    """Where its latest evidence is in a pod's log."""
    causes: list[Finding] = field(default_factory=list)
    because: str = ""
    """The causes as a clause, free of log text: "X has no leader: its lease is denied"."""
    held_up: Sequence[ObjectRef] = ()
    """The objects, besides its own, whose status its effects are about."""
    holds_up: str = ""
    """The same as a clause."""
    grant_commands: tuple[str, ...] = ()
    caution: str = ""
    """Goes before the advice: what to know of the access that its log asks for."""
    pointer: str = ""
    """Follows the advice where a part of the finding may not be shown."""
    muted_by: Mute | None = None
    quiet_until: float | None = None
    """Evidence up to this time is put down to a cause that alerted, even if that has ended."""
    recorded_causes: tuple[str, ...] = ()
    """The ids of the causes that an earlier process found."""
    runs: dict[Hashable, Run] = field(default_factory=dict)
    """Of the keys that have not recovered, if its evidence recurs."""
    run: Run | None = None
    """That of the latest evidence."""
    successor: Finding | None = None
    """It has ended only because it goes on as this one, under another registration."""

    @property
    def reason(self) -> Reason:
        return self.identity.reason

    @property
    def controller(self) -> Controller | None:
        return self.identity.controller

    @property
    def shown_controller(self) -> Controller | None:
        """The one that reports and alerts name. Only `controller` tells who may see what."""
        is_the_clusters = self.reason.scope is Scope.CLUSTER
        return self.controller or (None if is_the_clusters else self.description.suspect)

    @property
    def subject(self) -> ObjectRef | None:
        return self.identity.subject

    @property
    def listed_under(self) -> set[Controller | None]:
        """Whose status shows it: its own controller or its suspect, and each that it blocks."""
        blocked = self.description.hit if self.description.explains else ()
        return {self.controller or self.description.suspect, *blocked}

    @property
    def namespaces(self) -> set[str]:
        """Those of its controller, its pods and its objects: what `--namespace` matches."""
        said = self.description
        objects = chain(said.affected, said.members, said.objects, *said.lists or ())
        names = {ref.home for ref in (self.subject, *objects) if ref}
        names.update(grant.namespace for grant in said.grants)
        if self.controller:
            names.add(self.controller.namespace)
        if self.reason.scope is Scope.TUNING:
            names.add(TUNING_NAMESPACE)
        return names - {""}

    @property
    def is_open(self) -> bool:
        return self.state in (State.PENDING, State.FIRING)

    @property
    def message_without_quote(self) -> str:
        because = f" because {self.because}" if self.because else ""
        return self.description.summary + because + self.description.aside + self.holds_up

    @property
    def message(self) -> str:
        return self.message_without_quote + self.description.quotation()

    @property
    def commands(self) -> tuple[str, ...]:
        return self.grant_commands or self.description.commands

    @property
    def advice(self) -> str:
        cause = next((cause for cause in self.causes if cause.state is State.FIRING), None)
        if cause is None:
            guess = "" if self.causes else self.description.guess
            return _sentences(self.caution, self.description.advice, guess, self.pointer)
        while cause.causes and cause.causes[0].state is State.FIRING:
            cause = cause.causes[0]
        of = f" of {printable(cause.controller.title)}" if cause.controller else ""
        start = f"Start with its cause, {cause.reason}{of}."
        return _sentences(start, self.caution, self.description.advice, self.pointer)

    @property
    def fix(self) -> str:
        """A sentence, then each command on a line of its own."""
        return "\n".join((self.advice, *self.commands))

    @property
    def alerts(self) -> bool:
        return self.state is State.FIRING and not self.muted_by and self.severity != Severity.INFO

    @property
    def caused(self) -> bool:
        """Another finding alerts in its place, or did for all the evidence so far."""
        return self._is_quiet or any(cause.is_reported for cause in self.causes)

    @property
    def is_reported(self) -> bool:
        """It has an alert, one of its causes has, or someone has seen it and muted it by id."""
        if self.muted_by and self.muted_by.is_by_id:
            return self.state is State.FIRING and self.severity != Severity.INFO
        by_cause = any(cause.is_reported for cause in self.causes)
        return self.alerts and (by_cause or not self._is_quiet)

    @property
    def _is_quiet(self) -> bool:
        return self.quiet_until is not None and (self.last_seen or 0) <= self.quiet_until
