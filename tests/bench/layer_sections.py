"""What the layer costs, and how true its times are, on programs of our own."""

import os
import statistics
import time
from pathlib import Path
from typing import Iterator

from comparison import Comparison
from figures import Samples, difference, estimate, median, percent_more, print_table, spread, verdict
from workers import (END, INSIDE, ISOLATE, NONE, PAIR, VKLAP, Bench, Check, Report, Variant, Worker, parse_answer,
                     timed_inside)

# Rounds that make 16 workgroups take about 2, 5 and 11 µs with their barrier on an H100.
CHAIN_ROUNDS = {"short": 1, "medium": 320, "long": 1000}
BUFFERS = {"re-recorded": 1, "resubmitted": 0}
MIXED_ROUNDS = (32, 128, 600)
POSITIONS = {"middle": "between two others", "first": "first in its buffer", "last": "last in its buffer",
             "barred": "last, before a barrier", "alone": "alone in its buffer", "idle": "after 100 ms of idle",
             "timeline": "after a host-signalled timeline wait", "event": "after a host-set event"}
OWN_STAMPS = {placement: Variant(f"the driver alone, with {placement} stamps", stamps=placement)
              for placement in ("launch", "end")}

Chains = dict[tuple[str, ...], str]  # requests, by the first cells of their rows


def gpu_command(bench: Bench) -> list[str]:
    return [bench.program("bench_gpu"), "{stamps}"]


def can_time_inside(bench: Bench) -> bool:
    folder = bench.new_folder()
    bench.run([bench.program("bench_gpu"), "start"], INSIDE, folder)
    return timed_inside(bench.read_report(folder)) > 0


def describe_device(bench: Bench) -> str:
    output = bench.run([bench.program("bench_gpu"), "start"])
    bench.on_cpu = bool(parse_answer(output)["is_cpu"])
    warning = " It is a CPU: the inputs are tiny, and the figures say nothing about a GPU." if bench.on_cpu else ""
    if bench.on_cpu and INSIDE in bench.chosen and not can_time_inside(bench):
        bench.chosen.remove(INSIDE)
        warning += " Its kernels cannot time themselves, so mode=inside is left out."
    return f"Device: {output.split('device: ')[1].strip()}.{warning}"


def settle_check(bench: Bench) -> Check:
    return bench.settled_check([bench.program("bench_gpu"), "start"])


def chain_verdict(variant: Variant, samples: Samples, baseline: Samples) -> str:
    """Inside mode pays for a kernel's end however short the kernel is, so its target has a floor."""
    if variant is VKLAP:
        return percent_more(samples, baseline).against(3)
    added = difference(samples, baseline)
    return f"{added.text(' ns')}: {added.against(max(250, 0.03 * median(baseline)))}"


def print_chains(title: str, columns: list[str], runs: Comparison, cases: Chains) -> None:
    others = runs.variants[1:]
    targets = {VKLAP: "vklap: at most 3%", INSIDE: "inside: at most 0.25 µs or 3%"}
    for key, what in (("gpu_ns", "GPU time"), ("wall_ns", "time to record, submit and wait")):
        judged = [variant for variant in others if variant in targets and key == "gpu_ns"]
        rows = []
        for case, request in cases.items():
            baseline = runs.samples(NONE, request, key)
            samples = {variant: runs.samples(variant, request, key) for variant in others}
            rows.append([*case, f"{median(baseline):,.0f}", spread(baseline),
                         *(percent_more(samples[variant], baseline).text("%") for variant in others),
                         *(runs.unless_faulty(variant, chain_verdict(variant, samples[variant], baseline))
                           for variant in judged)])
        print_table(f"{title}: {what}", [*columns, "ns a dispatch", "spread", *(variant.title for variant in others),
                                         *(targets[variant] for variant in judged)], rows)


def chains(bench: Bench) -> None:
    count = bench.sized(1500, 12)
    cases: Chains = {(length, barriers, buffer): f"chain {count} {bench.sized(16, 1)} {span} {rerecord} {rounds}"
                     for length, rounds in CHAIN_ROUNDS.items()
                     for barriers, span in (("each", 1), ("every third", 3), ("none", count))
                     for buffer, rerecord in BUFFERS.items()}
    runs = Comparison(bench, bench.variants(PAIR), gpu_command(bench), list(cases.values()), rounds=2)
    print_chains(f"Chains of {count:,} dispatches", ["kernel", "barrier after", "buffer"], runs, cases)


def readings(reports: list[Report], name: str, key: str = "median_ns") -> list[float]:
    return [kernel[key] for report in reports for kernel in report["kernels"] if kernel["name"] == name and kernel[key]]


def reading_text(values: list[float], truth_ns: float) -> str:
    if not values:
        return "none"
    return f"{statistics.median(values):,.0f} ({statistics.median(values) - truth_ns:+,.0f})"


def reading_verdict(values: list[float], truth_ns: float) -> str:
    return verdict(bool(values) and abs(statistics.median(values) - truth_ns) <= max(300, 0.03 * truth_ns))


def accuracy(bench: Bench) -> None:
    chain_lengths = {bench.sized(16, 1): bench.sized(1500, 12), bench.sized(2000, 2): bench.sized(300, 12),
                     bench.sized(20000, 4): bench.sized(60, 12)}
    alone = {(groups, rounds): f"chain {count} {groups} 1 0 {rounds}"
             for groups, count in chain_lengths.items() for rounds in MIXED_ROUNDS}
    truth = Comparison(bench, [NONE], gpu_command(bench), list(alone.values()), rounds=2)
    by_turns = " ".join(map(str, MIXED_ROUNDS))
    mixed = [f"chain {count} {groups} 1 0 {by_turns}" for groups, count in chain_lengths.items()]
    placed = [(groups, MIXED_ROUNDS[-1]) for groups in list(chain_lengths)[:2]]
    requests = mixed + [f"positions {groups} {rounds}" for groups, rounds in placed]
    runs = Comparison(bench, bench.choose(NONE, VKLAP, END, INSIDE, ISOLATE), gpu_command(bench), requests, rounds=3)
    profilers = runs.variants[1:]
    titles = [variant.title for variant in profilers]
    judged = bench.choose(VKLAP, INSIDE)

    def row(name: str, groups: int, rounds: int) -> list[str]:
        samples = truth.samples(NONE, alone[groups, rounds], "gpu_ns")
        found = {variant: readings(runs.reports[variant], f"{name}_{groups}_{rounds}") for variant in profilers}
        return [f"{groups:,}", f"{median(samples):,.0f}", spread(samples),
                *(reading_text(values, median(samples)) for values in found.values()),
                *(runs.unless_faulty(variant, reading_verdict(found[variant], median(samples))) for variant in judged)]

    heading = ["workgroups", "in a long chain with no stamps", "spread", *titles,
               *(f"{variant.title}: within 0.3 µs or 3%" for variant in judged)]
    print_table("Accuracy: three kernels by turns, ns", ["rounds", *heading],
                [[str(rounds), *row("chain", groups, rounds)] for groups, rounds in alone])
    print_table("Accuracy: one kernel in each position, ns", ["position", *heading],
                [[words, *row(name, groups, rounds)] for groups, rounds in placed for name, words in POSITIONS.items()])


def host(bench: Bench) -> None:
    stamps = OWN_STAMPS[settle_check(bench)["placement"]]
    buffers = bench.sized(20, 4)
    # Each case: its request, its unit, what it is measured against, and the most that vklap may add.
    cases = {"recording a dispatch, 1 thread": (f"record 1 {buffers}", "ns", stamps, 50),
             "recording a dispatch, 8 threads": (f"record 8 {buffers}", "ns", stamps, 50),
             "submitting one dispatch and waiting": (f"round_trip {bench.sized(200, 20)}", "µs", NONE, 5),
             "polling a pending fence": ("poll", "ns", NONE, 30)}
    runs = Comparison(bench, [*bench.variants(PAIR), stamps], gpu_command(bench),
                      [request for request, *_ in cases.values()], rounds=6)
    rows = []
    for title, (request, unit, reference, limit) in cases.items():
        unit_ns = 1000 if unit == "µs" else 1
        for variant in runs.variants:
            samples = runs.samples(variant, request)
            added = difference(samples, runs.samples(NONE, request), unit_ns)
            target = ""
            if variant in (VKLAP, INSIDE):
                base = reference if variant is VKLAP else NONE  # inside mode writes no stamp for a dispatch
                above = difference(samples, runs.samples(base, request), unit_ns)
                basis = "" if base is NONE else f"{above.text(' ' + unit)} above the driver's stamps; "
                target = f"{basis}at most {limit} {unit}: {runs.unless_faulty(variant, above.against(limit))}"
            rows.append([title if variant is NONE else "", variant.title, f"{median(samples) / unit_ns:,.1f} {unit}",
                         spread(samples), "" if variant is NONE else added.text(" " + unit), target])
    print_table("The host's side", ["work", "under", "time", "spread", "added", "target"], rows)


def startup(bench: Bench) -> None:
    settle_check(bench)
    ours = bench.choose(VKLAP, INSIDE)
    for variant in ours:
        bench.check_alone([bench.program("bench_gpu"), "start"], variant)
    first_result: dict[Variant, Samples] = {variant: [] for variant in (NONE, *ours)}
    whole: dict[Variant, Samples] = {variant: [] for variant in first_result}
    for turn in range(bench.sized(3, 1) * bench.repeats):
        for variant in list(whole)[::1 if turn % 2 else -1]:
            folder = bench.new_folder()
            start_ns = time.monotonic_ns()
            output = bench.run([bench.program("bench_gpu"), "start"], variant, folder)
            whole[variant].append([time.monotonic_ns() - start_ns])
            first_result[variant].append([parse_answer(output)["wall_ns"]])
            if variant.is_vklap:
                bench.report(variant, folder)
    rows = []
    for title, samples in (("to the first result", first_result), ("the whole process", whole)):
        added = [difference(samples[variant], samples[NONE], 1e6) for variant in ours]
        rows.append([title, f"{median(samples[NONE]) / 1e6:.1f} ms", spread(samples[NONE]),
                     *(cell for each in added for cell in (each.text(" ms"), each.against(10)))])
    print_table("Start-up, with the verdict cached",
                ["", NONE.title, "spread", *(cell for each in ours for cell in (each.title, "at most 10 ms"))], rows)


def own_threads(pid: int) -> Iterator[Path]:
    return (task for task in Path(f"/proc/{pid}/task").iterdir() if (task / "comm").read_text().startswith("vklap"))


def own_cpu_s(pid: int) -> float:
    after_name = ((task / "stat").read_text().rpartition(")")[2].split() for task in own_threads(pid))
    return sum(int(fields[11]) + int(fields[12]) for fields in after_name) / os.sysconf("SC_CLK_TCK")


def own_wake_ups(pid: int) -> int:
    lines = (line for task in own_threads(pid) for line in (task / "status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt_switches"))


def print_threads(bench: Bench, variant: Variant) -> None:
    shares, rates = [], []
    with Worker(bench, variant, gpu_command(bench)) as worker:
        pid = worker.await_start()
        worker.ask(f"pace {bench.sized(150, 1)} 100")
        for _ in range(bench.repeats):
            start_s, start_cpu_s = time.monotonic(), own_cpu_s(pid)
            rates.append(1e9 / worker.ask(f"pace {bench.sized(150, 1)} {bench.sized(1500, 100)}")["wall_ns"])
            shares.append(100 * (own_cpu_s(pid) - start_cpu_s) / (time.monotonic() - start_s))
        time.sleep(2)  # the last records are written within a second
        thread_count, busy_wake_ups = len(list(own_threads(pid))), own_wake_ups(pid)
        time.sleep(2)
        idle_wake_ups = own_wake_ups(pid) - busy_wake_ups
        worker.finish()
        bench.report(variant, worker.folder)
    if thread_count == 0:
        bench.fault("no thread is named vklap*")
    share = estimate(shares)
    print_table(f"The layer's {thread_count} threads, under {variant.title}", ["", "measured", "target", ""], [
        [f"CPU, at {statistics.median(rates):,.0f} dispatches a second", share.text("% of a core", sign=""),
         "at most 5%", share.against(5)],
        ["wake-ups in 2 s with the program idle",
         *([str(idle_wake_ups), "none", verdict(idle_wake_ups == 0)] if busy_wake_ups
           else ["this kernel does not count them", "none", "unknown"])]])


def threads(bench: Bench) -> None:
    settle_check(bench)
    for variant in bench.choose(VKLAP, INSIDE):
        print_threads(bench, variant)
