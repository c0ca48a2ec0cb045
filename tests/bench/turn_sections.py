"""Costs that are smaller than the difference between two processes. One process runs with the layer and without it by
turns: see bypass.c."""

import os
import random
import statistics
from typing import Callable, Sequence

from figures import Estimate, estimate, print_table
from layer_sections import gpu_command, settle_check
from program_sections import llama_command
from workers import PAUSED, SAMPLED, VKLAP, Bench, Variant, Worker

DRIVER, STAMPS, LAYER = 1, 2, 3  # enum route
TURN_TOKENS = 3  # of which the first is not counted: it finds the route's code and data out of the cache

Round = dict[int, float]  # a time for each route
Starts = list[list[Round]]
Play = Callable[[Worker, list[int]], tuple[Round, float]]  # plays one round in this order, and gives its checksum too


def take_turns(bench: Bench, variant: Variant, command: Sequence[str], routes: list[int], play: Play,
               count: int) -> list[Round]:
    """One start of the program, and `count` rounds."""
    variables = {"VK_ADD_LAYER_PATH": str(bench.build / "tests/lib/bypass"),
                 "VK_INSTANCE_LAYERS": "VK_LAYER_VKLAP_bypass"}
    order = random.Random(1)
    with Worker(bench, Variant(variant.title, variant.variables | variables), command) as worker:
        pid = int(worker.answer()["pid"])
        _, expected = play(worker, [LAYER] * len(routes))
        os.sched_setaffinity(pid, {max(os.sched_getaffinity(0))})  # only the program's own thread
        played = [play(worker, order.sample(routes, len(routes))) for _ in range(bench.sized(count, 2))]
        worker.ask(f"route {LAYER}")
        worker.finish()
        bench.report(variant, worker.folder)
    if any(checksum != expected for _, checksum in played):
        bench.fault(f"under {variant.title}, the results differ from those with no profiler")
    return [times for times, _ in played]


def play_tokens(worker: Worker, order: list[int]) -> tuple[Round, float]:
    worker.send(f"turns {TURN_TOKENS} {' '.join(map(str, order))}")
    times = {route: statistics.fmean([worker.answer()["wall_ns"] for _ in range(TURN_TOKENS)][1:]) for route in order}
    return times, worker.answer()["checksum"]


def play_request(request: str, key: str) -> Play:
    def play(worker: Worker, order: list[int]) -> tuple[Round, float]:
        answers = {}
        for route in order:
            worker.ask(f"route {route}")
            answers[route] = worker.ask(request)
        return {route: answer[key] for route, answer in answers.items()}, 0  # each request changes the results
    return play


def unprofiled_ns(starts: Starts) -> float:
    return statistics.median(times[DRIVER] for rounds in starts for times in rounds)


def added(starts: Starts, route: int, base: int, unit_ns: float) -> Estimate:
    """A median would miss the few rounds that a sample falls in, so each start gives the mean of its middle 80%."""
    mores = (sorted(times[route] - times[base] for times in rounds) for rounds in starts)
    return estimate([statistics.fmean(more[len(more) // 10:len(more) - len(more) // 10]) / unit_ns for more in mores])


def percent_added(starts: Starts, route: int = LAYER, base: int = DRIVER) -> Estimate:
    return added(starts, route, base, unprofiled_ns(starts) / 100)


def print_generating(bench: Bench, size: str, count: int) -> None:
    command = llama_command(bench, size, "q4_0")
    bench.settled_check([*command, "generate 2"])
    rows = []
    for variant in bench.choose(PAUSED, SAMPLED, VKLAP):
        routes = [DRIVER, STAMPS, LAYER] if variant is VKLAP else [DRIVER, LAYER]
        starts = [take_turns(bench, variant, command, routes, play_tokens, count) for _ in range(bench.repeats)]
        base_us, more = f"{unprofiled_ns(starts) / 1000:,.0f}", percent_added(starts)
        if variant is VKLAP:
            above = percent_added(starts, LAYER, STAMPS)
            rows.append(["the stamps alone", base_us, percent_added(starts, STAMPS).text("%", digits=2), ""])
            target = f"{above.text('', digits=2)} points above the stamps alone; at most 1: {above.against(1)}"
        else:
            limit = 0.5 if variant is PAUSED else 1
            target = f"at most {limit}%: {more.against(limit)}"
        rows.append([variant.title, base_us, more.text("%", digits=2), target])
    print_table(f"llama.cpp {size if bench.sized(1, 0) else 'tiny'} Q4_0, generating, by turns in one process",
                ["", "unprofiled, µs a token", "time added", "target"], rows)


def service(bench: Bench) -> None:
    print_generating(bench, "1b", 200)
    print_generating(bench, "7b", 60)


def small_costs(bench: Bench) -> None:
    settle_check(bench)
    count = bench.sized(1500, 12)
    # Where a process's memory happens to lie moves both by tens of nanoseconds, so each gets many starts.
    plays = play_request("poll", "wall_ns"), play_request(f"chain {count} 16 {count} 1 1", "gpu_ns")
    polls, chain = ([take_turns(bench, VKLAP, gpu_command(bench), [DRIVER, LAYER], play, 12)
                     for _ in range(bench.sized(4, 1) * bench.repeats)] for play in plays)
    poll_ns, chain_percent = added(polls, LAYER, DRIVER, 1), percent_added(chain)
    print_table("Small costs, by turns in one process", ["", "unprofiled, ns", "added", "target"], [
        ["polling a pending fence", f"{unprofiled_ns(polls):,.0f}", poll_ns.text(" ns"),
         f"at most 30 ns: {poll_ns.against(30)}"],
        ["a 2 µs kernel in a re-recorded chain with no barriers, GPU time", f"{unprofiled_ns(chain):,.0f}",
         chain_percent.text("%"), f"at most 3%: {chain_percent.against(3)}"]])
