"""Statistics, and their Markdown."""

import math
import statistics
from dataclasses import dataclass
from typing import Callable, Optional, Sequence

# One list for each start of a program, with one value for each round that the program took part in.
Samples = list[list[float]]

# Student's t for a two-sided 95% interval, by degrees of freedom. Between two entries the earlier one holds.
T_95 = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31, 9: 2.26, 12: 2.18, 19: 2.09, 30: 2.04}


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: Optional[float] = None

    def text(self, unit: str, sign: str = "+", digits: int = 1) -> str:
        margin = "" if self.margin is None else f" ± {self.margin:,.{digits}f}"
        return f"{self.value:{sign},.{digits}f}{margin}{unit}"

    def against(self, limit: float) -> str:
        unsure = self.margin is not None and abs(self.value - limit) < self.margin
        return verdict(self.value <= limit) + (", within the noise" if unsure else "")


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def estimate(values: Sequence[float]) -> Estimate:
    if len(values) < 2:
        return Estimate(values[0])
    t = T_95[max(freedom for freedom in T_95 if freedom < len(values))]
    return Estimate(statistics.fmean(values), t * statistics.stdev(values) / math.sqrt(len(values)))


def paired(samples: Samples, baseline: Samples, compare: Callable[[float, float], float]) -> Estimate:
    """Each sample meets the baseline's of the same round. The samples of one start are not independent, so each
    start gives one value."""
    return estimate([statistics.median(map(compare, ours, theirs)) for ours, theirs in zip(samples, baseline)])


def percent_more(samples: Samples, baseline: Samples) -> Estimate:
    return paired(samples, baseline, lambda ours, theirs: 100 * (ours / theirs - 1))


def difference(samples: Samples, baseline: Samples, unit_ns: float = 1) -> Estimate:
    return paired(samples, baseline, lambda ours, theirs: (ours - theirs) / unit_ns)


def median(samples: Samples) -> float:
    return statistics.median(value for start in samples for value in start)


def spread(samples: Samples) -> str:
    values = [value for start in samples for value in start]
    if len(values) < 2:
        return ""
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{100 * (high - low) / middle:.1f}%"


def print_table(title: str, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [heading, ["---"] * len(heading), *rows]
    print(f"\n## {title}\n", *("| " + " | ".join(line) + " |" for line in lines), sep="\n", flush=True)


def print_note(text: str) -> None:
    print(f"\n{text}", flush=True)
