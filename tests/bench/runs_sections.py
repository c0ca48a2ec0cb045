"""How fast `vklap list`, `clean`, `start` and `stop` are. These need no GPU."""

import os
import shutil
import subprocess
from pathlib import Path

from figures import print_table, spread
from tool_sections import Timing, synthesize, time_by_turns, time_once
from workers import NONE, Bench, Failure


def copy_runs(run: str, parent: Path, count: int, padding_bytes: int) -> None:
    for number in range(count):
        copy = Path(shutil.copytree(run, parent / f"run-{number}"))
        if padding_bytes:  # a hole takes no room, and would take as long to read as records
            for capture in copy.glob("*.vklap"):
                os.truncate(capture, padding_bytes)


def time_switching(bench: Bench) -> dict[str, Timing]:
    run = str(bench.new_folder() / "run")
    with subprocess.Popen([bench.program("vklap"), "run", "--paused", "-o", run, "--", "cat"], stdin=subprocess.PIPE,
                          env=bench.environment(NONE, bench.scratch), stderr=subprocess.DEVNULL):
        bench.run([bench.program("vklap"), "stop", run])  # it waits until the run is there
        return time_by_turns(bench, {name: [name, run] for name in ("start", "stop")}, bench.repeats)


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
    rows += [[name, "a live run", f"{1000 * timing.median_s:,.1f}", spread([timing.seconds])]
             for name, timing in time_switching(bench).items()]
    print_table("Listing, deleting and switching runs", ["vklap", "of", "ms", "spread"], rows)
