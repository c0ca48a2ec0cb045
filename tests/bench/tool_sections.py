"""How fast the command and the library are. These need no GPU."""

import os
import statistics
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass

from figures import estimate, print_table, spread, verdict
from workers import NONE, Bench, Failure, Variant


@dataclass
class Timing:
    seconds: list[float]
    peak_mb: float = 0

    @property
    def median_s(self) -> float:
        return statistics.median(self.seconds)


def synthesize(bench: Bench, **sizes: int) -> str:
    folder = bench.new_folder() / "run"
    bench.run([bench.program("synthesize"), str(folder), *(f"{key}={value}" for key, value in sizes.items())])
    return str(folder)


def time_once(bench: Bench, arguments: list[str], timing: Timing) -> None:
    log = bench.scratch / "log"
    with open(log, "wb") as errors:
        start_s = time.monotonic()
        process = subprocess.Popen([bench.program("vklap"), *arguments], env=bench.environment(NONE, bench.scratch),
                                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        timing.seconds.append(time.monotonic() - start_s)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise Failure(f"vklap {arguments[0]} ended with status {process.returncode}: {log.read_text()[-600:]}")
    timing.peak_mb = max(timing.peak_mb, usage.ru_maxrss * 1024 / 1e6)


def time_by_turns(bench: Bench, commands: dict[str, list[str]], repeats: int) -> dict[str, Timing]:
    timings = {title: Timing([]) for title in commands}
    for _ in range(repeats):
        for title, arguments in commands.items():
            time_once(bench, arguments, timings[title])
    return timings


def tools(bench: Bench) -> None:
    count = 100_000 if bench.small else 10_000_000
    run = synthesize(bench, dispatches=count)
    # Each: its arguments, and the least dispatches a second.
    cases = {"report, text": (["report", run], 20e6),
             "report, JSON": (["report", run, "--format", "json"], 20e6),
             "HTML": (["report", run, "--format", "html"], 3e6),
             "Perfetto": (["report", run, "--format", "perfetto"], 3e6),
             "CSV, per dispatch": (["report", run, "--format", "csv", "--per", "dispatch"], 3e6)}
    # Each: its arguments, and how many runs it reads.
    readers = {"diff, two such runs": (["diff", run, run], 2),
               "top, one table": (["top", "--once", run], 1),
               "the Prometheus file": (["report", run, "--format", "prometheus"], 1)}
    # The worst shape: three records for each dispatch.
    chatty = synthesize(bench, dispatches=count // 10, per_submission=1, submissions_per_wait=1)
    worst = {f"{title}; a submission and a wait for each dispatch":
             ([arguments[0], chatty, *arguments[2:]], min(rate, 10e6))
             for title, (arguments, rate) in list(cases.items())[1:]}
    cases |= {f"report, text; of {title}": (["report", synthesize(bench, dispatches=count, **shape)], 20e6)
              for title, shape in (("a run in inside mode", {"inside": 1}), ("an inspected run", {"inspected": 1}),
                                   ("a run sampled 1 in 10", {"sample": 10}),
                                   ("a run paused every 1,000 steps", {"steps_per_stretch": 1000}))}
    commands = {title: case[0] for title, case in (*cases.items(), *readers.items(), *worst.items())}
    commands["small"] = ["report", synthesize(bench, dispatches=3000)]
    timings = time_by_turns(bench, commands, bench.repeats)

    def row(title: str, timing: Timing, dispatches: int, target: str, is_met: bool) -> list[str]:
        return [title, f"{dispatches:,}", f"{1000 * timing.median_s:,.1f}", spread([timing.seconds]),
                f"{dispatches / timing.median_s / 1e6:.1f}", f"{timing.peak_mb:.0f}", f"{target}: {verdict(is_met)}"]

    rows = [row(title, timings[title], size, f"{rate / 1e6:.0f} million a second",
                size / timings[title].median_s >= rate)
            for size, group in ((count, cases), (count // 10, worst)) for title, (_, rate) in group.items()]
    once_s = max(timings["report, text"].seconds)
    rows += [row(title, timings[title], runs * count, "no slower than a report",
                 timings[title].median_s <= runs * once_s)
             for title, (_, runs) in readers.items()]
    rows.append(row("report, a small run", timings["small"], 3000, "20 ms", timings["small"].median_s <= 0.02))
    huge = time_by_turns(bench, {"": ["report", synthesize(bench, dispatches=10 * count)]}, 1)[""]
    rows.append(row("report, a large run", huge, 10 * count, "under 256 MB", huge.peak_mb < 256))
    # A child's peak is never less than what this process held when it forked.
    heading = ["", "dispatches", "ms", "spread", "million a second", "peak MB, at most", "target"]
    print_table("The command", heading, rows)


def scaling(bench: Bench) -> None:
    base = 10_000 if bench.small else 1_000_000

    def sizes(factor: int) -> dict[str, dict[str, int]]:
        return {"dispatches": {"dispatches": base * factor},
                "kernels": {"dispatches": base // 10 * factor, "kernels": base // 400 * factor},
                "submissions": {"dispatches": base // 10 * factor, "per_submission": 1, "submissions_per_wait": 100},
                "tasks": {"dispatches": base // 10 * factor, "per_submission": 1, "submissions_per_wait": 1},
                "files": {"dispatches": base // 10 * factor, "files": max(1, base // 10_000) * factor}}

    commands = {f"{what} {factor}": ["report", synthesize(bench, **size), "--format", "json"]
                for factor in (1, 10) for what, size in sizes(factor).items()}
    timings = time_by_turns(bench, commands, bench.repeats)
    rows = []
    for what, size in sizes(1).items():
        once_s, tenfold_s = timings[f"{what} 1"].median_s, timings[f"{what} 10"].median_s
        rows.append([what, f"{size.get(what, size['dispatches']):,}", f"{1000 * once_s:,.1f}",
                     f"{1000 * tenfold_s:,.1f}", f"{tenfold_s / once_s:.1f}", verdict(tenfold_s <= 12 * once_s)])
    print_table("A report on ten times as many", ["", "from", "ms", "ms for ten times", "ratio", "at most 12"], rows)


def library(bench: Bench) -> None:
    into_run = Variant("a run", {"VK_VKLAP_PROFILER_OUTPUT_DIR": str(bench.new_folder())})
    command = [bench.program("bench_api"), str(2000 if bench.small else 100_000)]
    figures: dict[tuple[Variant, str], list[float]] = defaultdict(list)
    for _ in range(bench.repeats):
        for variant in (NONE, into_run):
            for name, value in map(str.split, bench.run(command, variant).splitlines()):
                figures[variant, name].append(float(value))
    rows = []
    for title, variant, name, limit in (
            ("a session, in memory", NONE, "session", 100),
            ("a session, in memory, from 8 threads", NONE, "session_8_threads", 100),
            ("a session, into a run", into_run, "session", 100),
            ("a session, into a run, from 8 threads", into_run, "session_8_threads", 100),
            ("a poll's start and end, beyond its clock reads", NONE, "poll_beyond_clocks", 30)):
        cpu_ns, wall_ns = estimate(figures[variant, f"{name}_cpu_ns"]), figures[variant, f"{name}_wall_ns"]
        rows.append([title, f"{statistics.median(wall_ns):.1f}" if wall_ns else "", cpu_ns.text("", sign=""),
                     f"at most {limit} ns: {cpu_ns.against(limit)}"])
    print_table("The C API", ["", "ns on the calling thread", "ns of CPU, on all threads", "target"], rows)
    print_rewriter(bench)


def print_rewriter(bench: Bench) -> None:
    # llama.cpp's shaders are in a library among the dependencies, or beside the build in a packed tree.
    folders = [] if bench.small else [bench.cache.parent / "llama/lib", bench.build.parent / "libraries"]
    shaders = [str(path) for folder in folders for path in folder.glob("libggml-vulkan.so")]
    command = [bench.program("bench_rewrite"), "0.5" if bench.small else "40", *shaders[:1]]
    rates: dict[str, list[float]] = defaultdict(list)
    for _ in range(bench.repeats):
        for line in bench.run(command).splitlines():
            title, rate = line.split("\t")
            rates[title].append(float(rate))
    print_table("The SPIR-V rewriter", ["", "MB a second", "spread", "target"], [
        [title, f"{statistics.median(samples):,.0f}", spread([samples]),
         f"at least 100: {verdict(statistics.median(samples) >= 100)}"] for title, samples in rates.items()])
