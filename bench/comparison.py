"""Each of Ferrolect's results beside those of its peers."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean

from bench.case import FERROLECT_DYNAMIC, FERROLECT_LIBRARY, UPSTREAM
from bench.results import OK, Result

VARIANTS = {FERROLECT_DYNAMIC: ", sizes at run time", FERROLECT_LIBRARY: ", as a library"}


@dataclass(frozen=True)
class Comparison:
    ours: Result
    others: list[Result]
    """All that were timed on the same case, in any form."""

    @property
    def peers(self) -> list[Result]:
        return [each for each in self.others if each.contender != UPSTREAM]

    @property
    def fastest(self) -> Result | None:
        return min(self.peers, key=lambda peer: peer.time_us, default=None)

    @property
    def speed_up(self) -> float | None:
        is_timed = self.ours.status == OK
        return self.fastest.time_us / self.ours.time_us if is_timed and self.fastest else None

    def other(self, name: str) -> Result | None:
        """That contender's result in the same form."""
        own = (name, self.ours.form)
        return next((each for each in self.others if (each.contender, each.form) == own), None)

    def against(self, peers: list[Result]) -> "Comparison":
        return Comparison(self.ours, peers)


@dataclass(frozen=True)
class Group:
    title: str
    comparisons: list[Comparison]

    @property
    def target(self) -> float:
        return self.comparisons[0].ours.target

    @property
    def speed_ups(self) -> list[float]:
        return [each.speed_up for each in self.comparisons if each.speed_up]

    @property
    def mean(self) -> float | None:
        return geometric_mean(self.speed_ups) if self.speed_ups else None


def grouped(results: list[Result]) -> list[Group]:
    def key(result: Result) -> tuple[object, ...]:
        return result.group, result.case, result.threads, result.processor

    others = defaultdict(list)
    for result in results:
        if not result.is_ours and result.status == OK:
            others[key(result)].append(result)

    most_threads = max(result.threads for result in results)
    groups = defaultdict(list)
    for ours in (result for result in results if result.is_ours):
        title = ours.group + VARIANTS.get(ours.contender, "")
        if ours.threads < most_threads:
            title += ", one thread" if ours.threads == 1 else f", {ours.threads} threads"
        if ours.processor != results[0].processor:
            title += f", {ours.processor.split(', ')[-1]}"
        groups[title].append(Comparison(ours, others[key(ours)]))
    return [Group(title, comparisons) for title, comparisons in groups.items()]
