"""The literal searches that pick the lines worth parsing."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from ctrlwatch.logs.meaning import causes, errors, exits, keys
from ctrlwatch.logs.meaning.builders import nothing, quotation
from ctrlwatch.logs.meaning.vocabulary import WORDINGS
from ctrlwatch.logs.meaning.vocabulary.wording import Wording
from ctrlwatch.logs.reading import dumps, exceptions, joining, levels, wrappers

SIMD_LITERALS = 48
"""For each search, which uses SIMD for up to 64 of four bytes or more, and slows near that."""
# A stem must be rare outside its literals: "rror" is in "mirror", and "atal" in "catalog".
_STEMS = (
    "concil|lead|Leader| lease|Lease|elease| failed|ailed t|rror |rror:|Error|error|sync|Sync|anic"
    "|aches|tarting |rofile |queu|retry| tcp|ection l|uest.name|uest.Name|o matches|uned.|flag"
    "|xception|eceived s|==== |annot | EOF| Profile|ertific|mmutable| quota|hrottl|equests"
    "|xceeded|n webhook|g webhook|fatal|Fatal|mismatch|ritical|err=|forbidden: U|ttp2"
)
_BY_FREQUENCY = "yvbfhgu dpmclsinaorte"
"""The commonest letters of logs, rising."""
# For a few literals the library looks for single letters instead of using SIMD, which in a log is
# ten times slower. No line holds these, because a line ends at the first line feed.
_PADDING = tuple(f"{letter}\n\0\n\0" for letter in "JQXZ")
_OTHER_FAULTS = (
    *("fatal", "Fatal", "FATAL", "leaderelection", "leader election"),
    *("443/api", "could not find the requested", "no matches for"),
)
_START = itemgetter(1)


def _automaton(literals: Iterable[str]) -> BytesAhoCorasick:
    encoded = [literal.encode() for literal in literals]
    return BytesAhoCorasick(encoded, MatchKind.LeftmostFirst, Implementation.DFA)


def exact_literals() -> set[str]:
    """A line without any of these gives no signal, unless it repeats."""
    wordings = (wording for wording in WORDINGS if wording.build not in (nothing, quotation))
    others = (wrappers, joining, dumps, exceptions, levels, keys, exits, errors, causes)
    return set(chain(*(each.LITERALS for each in others), *map(Wording.forms, wordings)))


def fault_literals() -> set[str]:
    """For a server's log: crashes, elections, failed requests and errors with a known cause."""
    others = (wrappers, dumps, exceptions, exits, causes)
    return {*chain(*(each.LITERALS for each in others)), *_OTHER_FAULTS}


def rough_literals() -> set[str]:
    """Short substrings for the first search. Every exact literal contains one."""
    stems = _STEMS.split("|")
    return {
        next((stem for stem in stems if stem in literal), None) or _from_rare_start(literal)
        for literal in exact_literals()
    }


def _from_rare_start(literal: str) -> str:
    """The search stops wherever a literal's first four bytes are, so up to a third is cut off."""

    def commonness(start: int) -> int:
        return sum(_BY_FREQUENCY.find(letter) for letter in literal[start : start + 4])

    return literal[min(range(min(len(literal) // 3, len(literal) - 4) + 1), key=commonness) :]


class Finders(NamedTuple):
    rough: tuple[BytesAhoCorasick, ...]
    """For whole blocks."""
    exact: BytesAhoCorasick
    """For the lines that the rough ones found."""
    own: BytesAhoCorasick | None
    """For the literals of the user's patterns."""

    def positions(self, block: bytes) -> tuple[list[int], bool]:
        """Where the rough and the user's literals start, in order, and if any is the user's."""
        own = self.own.find_matches_as_indexes(block) if self.own else []
        rough = [finder.find_matches_as_indexes(block) for finder in self.rough]
        return sorted(map(_START, chain(own, *rough))), bool(own)


@lru_cache(maxsize=64)
def finders(own_literals: Sequence[str], only_faults: bool = False) -> Finders:
    exact = fault_literals() if only_faults else exact_literals()
    klog = [each for each in levels.KLOG_LITERALS if each[0] == "F" or not only_faults]
    rough = sorted(exact if only_faults else rough_literals())
    groups = [rough[at : at + SIMD_LITERALS] for at in range(0, len(rough), SIMD_LITERALS)]
    # The library deals literals to 16 buckets in turn. Those that begin alike should share one.
    groups = [[*group[::3], *group[1::3], *group[2::3]] for group in groups]
    own = (*own_literals, *_PADDING)
    return Finders(
        tuple(_automaton(group) for group in (*groups, klog)),
        _automaton(exact.union(own_literals, klog)),
        _automaton(own) if own_literals else None,
    )
