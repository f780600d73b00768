"""What a reason declares about evidence that comes again and again, and what was seen of it."""

from enum import Enum, auto
from math import inf

from msgspec import Struct

_SLOWEST_CALL = 90


class Pace(Enum):
    """Which gaps between sightings, besides those of at most `gap`, leave them in a row."""

    FIXED = auto()
    """No others until the finding fires, and then as GROWING."""
    GROWING = auto()
    """Those that are not much longer than the longest so far."""
    DOUBLING = auto()
    """Those that are not much longer than the last."""
    STEADY = auto()
    """As GROWING, and long ones from the start, if they stay the same or double."""
    ANY = auto()
    """As GROWING, and a longer one starts a slower run."""
    AVERAGE = auto()
    """Those that shorter ones before them have made up for."""


class Recurrence(Struct, frozen=True):
    """When sightings open a finding, fire it and let it end. `resolveAfter` caps each time."""

    times: float | str = 1
    """How many in a row it takes to fire, or the name of the threshold that says."""
    pending_from: float | None = None
    """How many open a pending finding, if not as many as fire it."""
    gap: float = inf
    pace: Pace = Pace.FIXED
    quiet: float = inf
    """A firing finding ends after this silence, or a longer one if the gaps so far call for it."""
    backs_off: bool = False
    """A work queue's delay doubles with each failure, even while events bring retries sooner."""
    lasts: float = 0
    """How long the sightings must last, if longer than `for`."""
    pending_after: float = 0
    is_excusable: bool = True
    """`updateGrace` applies."""
    is_final: bool = False
    """The controller exits, so the finding fires at once and outlasts the wait for a restart."""
    is_guess: bool = False
    """It counts only where nothing else is known against the controller."""


ONCE = Recurrence()
FINAL = Recurrence(is_final=True)
TOO_LITTLE = Recurrence(times=inf, pending_from=1)
"""Opens a finding, but never fires it."""
STILL_SO = Recurrence(times=inf, pending_from=inf)
"""Only keeps a firing finding from ending."""
GUESS = Recurrence(times=inf, pending_from=1, is_guess=True)


class Run(Struct, eq=False, gc=False):
    """Sightings in a row."""

    since: float | None
    last: float | None
    times: int = 0
    attempt: int = 0
    """How many failures in a row the log itself counts."""
    gaps: int = 0
    last_gap: float = 0
    lead: float = 0
    """The gap that ended the run before."""
    longest_gap: float = 0
    slack: float = 0
    """Seconds by which it is ahead of an average pace."""
    uncounted: int = 0
    """Sightings that are in no finding's count yet."""
    has_fired: bool = False
    began_unseen: bool = False
    """It went on while ctrlwatch was not looking, so its length and pace are not known."""

    def is_overdue(self, now: float) -> bool:
        """By its gaps alone. A queue's delay may be longer, if events brought retries."""
        return self.last is not None and now - self.last > max(
            _SLOWEST_CALL, 2.5 * self.longest_gap
        )

    @property
    def lasted(self) -> float:
        return 0 if self.since is None or self.last is None else self.last - self.since
