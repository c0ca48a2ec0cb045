"""How fast `vklap list` and `vklap clean` are. These need no GPU."""

import os
import shutil
from pathlib import Path

from figures import print_table, spread
from tool_sections import Timing, synthesize, time_once
from workers import Bench, Failure


def copy_runs(run: str, parent: Path, count: int, padding_bytes: int) -> None:
    for number in range(count):
        copy = Path(shutil.copytree(run, parent / f"run-{number}"))
        if padding_bytes:  # a hole takes no room, and would take as long to read as records
            for capture in copy.glob("*.vklap"):
                os.truncate(capture, padding_bytes)


def runs(bench: Bench) -> None:
    run = synthesize(bench, dispatches=1000)
    many = 50 if bench.small else 5000
    cases = {"3 runs": (3, 0), "3 runs of 1 GB": (3, 10**9), f"{many:,} runs": (many, 0)}
    commands = {"list": ["list"], "list, JSON": ["list", "--format", "json"], "clean": ["clean", "--all"]}
    rows = []
    for title, (count, padding_bytes) in cases.items():
        timings = {name: Timing([]) for name in commands}
        for _ in range(bench.repeats):
            parent = bench.new_folder()
            copy_runs(run, parent, count, padding_bytes)
            for name, arguments in commands.items():
                time_once(bench, [*arguments, str(parent)], timings[name])
            if any(parent.iterdir()):
                raise Failure("vklap clean left a run behind")
        rows += [[name, title, f"{1000 * timing.median_s:,.1f}", spread([timing.seconds])]
                 for name, timing in timings.items()]
    print_table("Listing and deleting runs", ["vklap", "of", "ms", "spread"], rows)
