"""What only inside mode pays for: an end from every workgroup, and a second pipeline for every kernel."""

import time
from pathlib import Path

from comparison import Comparison
from figures import print_table, verdict
from layer_sections import BUFFERS, CHAIN_ROUNDS, Chains, gpu_command, print_chains
from program_sections import model_file
from workers import INSIDE, NONE, SHADER_CACHE_VARIABLES, VKLAP, Bench, Failure, Variant


def grids(bench: Bench) -> None:
    chain_lengths = {bench.sized(16, 1): 1500, bench.sized(256, 2): 1500, bench.sized(2000, 3): 300,
                     bench.sized(20000, 4): 60}
    cases: Chains = {(f"{groups:,}", length, buffer): f"chain {bench.sized(count, 12)} {groups} 1 {rerecord} {rounds}"
                     for groups, count in chain_lengths.items()
                     for length, rounds in (("short", 1), ("long", CHAIN_ROUNDS["medium"]))
                     for buffer, rerecord in BUFFERS.items()}
    runs = Comparison(bench, bench.choose(NONE, VKLAP, INSIDE), gpu_command(bench), list(cases.values()), rounds=3)
    print_chains("Chains with a barrier after each dispatch", ["workgroups", "kernel", "buffer"], runs, cases)


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def start_twice(bench: Bench, command: list[str]) -> list[str]:
    """The driver's cache starts empty, and grows with whatever the driver compiles."""
    cache = bench.new_folder()
    variant = Variant(INSIDE.title, INSIDE.variables | dict.fromkeys(SHADER_CACHE_VARIABLES, str(cache)))
    cells, added_bytes = [], []
    for _ in range(2):
        folder, before_bytes, start_s = bench.new_folder(), folder_bytes(cache), time.monotonic()
        bench.run(command, variant, folder)
        cells.append(f"{1000 * (time.monotonic() - start_s):,.0f}")
        added_bytes.append(folder_bytes(cache) - before_bytes)
        bench.report(INSIDE, folder)
    return [*cells, *(f"{each:,}" for each in added_bytes),
            verdict(added_bytes[1] == 0) if added_bytes[0] else "unknown: the driver keeps no cache there"]


def second_start(bench: Bench) -> None:
    if INSIDE not in bench.chosen:
        return
    rows = [["ours", *start_twice(bench, [bench.program("bench_gpu"), "start"])]]
    try:
        command = [bench.program("program_llama"), model_file(bench, "tiny", "q4_0"), "generate 1"]
    except Failure as failure:
        bench.notes[f"llama.cpp is left out: {failure}."] = None
    else:
        rows.append(["llama.cpp", *start_twice(bench, command)])
    print_table(f"Two starts under {INSIDE.title}",
                ["program", "first, ms", "second, ms", "bytes that the first adds to the driver's cache",
                 "and the second", "the second compiles nothing"], rows)
