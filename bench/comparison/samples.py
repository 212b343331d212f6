"""Timings as the programs report them, and which of them can be compared."""

from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

LIMITS = "limits"  # The bare-metal programs count as one more library.

# A bounce within this factor of the run's median is of the same placement.
ALIKE = 1.8


class Sample(NamedTuple):
    value: float
    before_us: float = 0  # The cache line's bounce; 0 if unknown.
    after_us: float = 0


class Figure(NamedTuple):
    value: float
    alike: bool  # It rests on samples of the usual placement.


def key_of(argument: str, ranks: int) -> str:
    return f"{argument}@{ranks}"


@dataclass
class Samples:
    """By library, and then by key_of() the case."""

    taken: dict[str, dict[str, list[Sample]]] = field(default_factory=dict)
    failures: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, library: str, key: str, sample: Sample) -> None:
        self.taken.setdefault(library, {}).setdefault(key, []).append(sample)

    def fail(self, library: str, key: str, reason: str) -> None:
        self.failures.setdefault(library, {})[key] = reason

    def has_failed(self, library: str, key: str) -> bool:
        return key in self.failures.get(library, {})

    def bounces(self) -> list[float]:
        lists = (samples for by_key in self.taken.values() for samples in by_key.values())
        return sorted(s.before_us for samples in lists for s in samples if s.before_us)

    def usual_bounce_us(self) -> float:
        return median(self.bounces() or [0.0])

    def figure(self, library: str, key: str, usual_us: float) -> Figure | None:
        """The median. A library that failed a case has no figure for it, however fast it was."""
        samples = self.taken.get(library, {}).get(key)
        if not samples or self.has_failed(library, key):
            return None

        def is_usual(bounce_us: float) -> bool:
            return not bounce_us or usual_us / ALIKE <= bounce_us <= usual_us * ALIKE

        alike = [s for s in samples if is_usual(s.before_us) and is_usual(s.after_us)]
        return Figure(median(s.value for s in alike or samples), bool(alike))

    def read_line(self, library: str, ranks: int, line: str) -> str | None:
        """Takes in a line of a program's output. Gives the case's name if that is now over."""
        words = line.split()
        if len(words) == 5 and words[0] == "sample":
            self.add(library, key_of(words[1], ranks), Sample(*map(float, words[2:])))
        elif len(words) >= 2 and words[0] in ("done", "unsupported", "wrong"):
            if words[0] != "done":
                self.fail(library, key_of(words[1], ranks), " ".join(words[:1] + words[2:]))
            return words[1]
        return None
