"""What the sections about `vklap inspect` share: named runs that can be taken home, and the planted kernels."""

import json
import tarfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Iterator, Optional, Sequence

from figures import verdict
from workers import NONE, Bench, Failure, Report, Variant


@contextmanager
def carrying_on(bench: Bench, what: str) -> Iterator[None]:
    """A failure, or a report that lacks a figure, costs only its own rows."""
    try:
        yield
    except Failure as failure:
        bench.fault(f"{what}: {failure}")
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        bench.fault(f"{what}: a figure is missing or unusable: {error!r}")


class Shelf:
    """A section's runs, with the unprofiled figures beside them. With --archive they become one file."""

    def __init__(self, bench: Bench, section: str):
        self.bench, self.section = bench, section
        self.folder = bench.new_folder()

    def __enter__(self) -> "Shelf":
        return self

    def __exit__(self, *_: object) -> None:
        if self.bench.archive:
            self.bench.archive.mkdir(parents=True, exist_ok=True)
            with tarfile.open(self.bench.archive / f"{self.section}.tar.gz", "w:gz", compresslevel=3) as tar:
                tar.add(self.folder, self.section)

    def save(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return text

    def command(self, name: str, command: Sequence[str], *options: str) -> list[str]:
        """One that inspects `command`, and leaves the run under `name`."""
        return [self.bench.program("vklap"), "inspect", "-o", str(self.folder / name), *options, "--", *command]

    def report(self, name: str, *options: str) -> Report:
        command = [self.bench.program("vklap"), "report", str(self.folder / name), *options]
        self.save(f"{name}.txt", self.bench.run(command))
        report: Report = json.loads(self.save(f"{name}.json", self.bench.run([*command, "--format", "json"])))
        return report


def timed_run(bench: Bench, command: Sequence[str], variant: Variant = NONE) -> tuple[str, float]:
    start_s = time.monotonic()
    return bench.run(command, variant), time.monotonic() - start_s


def kernel_named(report: Report, name: str) -> Report:
    for kernel in report["kernels"]:
        if kernel["name"] == name:
            return dict(kernel)
    raise Failure(f"the report has no kernel {name}")


def agreement(ours: Optional[float], right: float, tolerance: float) -> list[str]:
    """Two cells: the difference, and the verdict."""
    if ours is None or (ours and not right):
        return ["", verdict(False)]
    difference = ours / right - 1 if right else 0
    return [f"{difference:+.1%}", verdict(abs(difference) <= tolerance)]


def percent(share: Optional[float]) -> str:
    return "none" if share is None else f"{share:.0%}"


@dataclass
class Planted:
    """A line of planted_kernels' output."""
    call_ns: float
    checksum: str
    fault_lines: list[int]


def planted_command(bench: Bench, calls: int, *kernels: str) -> list[str]:
    return [bench.program("planted_kernels"), str(bench.sized(8192, 256)), str(calls), *kernels]


def parse_planted(output: str) -> dict[str, Planted]:
    lines = {name: dict(word.split("=") for word in words) for name, *words in map(str.split, output.splitlines())}
    return {name: Planted(float(line["call_ns"]), line["checksum"],
                          [int(number) for number in line["fault_lines"].split(",") if number])
            for name, line in lines.items()}
