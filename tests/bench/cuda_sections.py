"""`vklap inspect` beside CUDA and Nsight Compute. Without those, only our own figures are printed."""

import csv
import hashlib
import os
import shutil
from pathlib import Path
from typing import Optional

from figures import print_note, print_table, verdict
from inspecting import Shelf, agreement, carrying_on, kernel_named, planted_command, timed_run
from workers import Bench, Report, Variant, parse_answer

TWINS = ("small_grid_fixed", "scattered_access_faulty", "repeated_loads_faulty", "bank_conflicts_faulty",
         "divergence_faulty")
OPERATIONS = {f"smsp__sass_thread_inst_executed_op_{name}_pred_on.sum": weight
              for name, weight in (("fadd", 1), ("fmul", 1), ("ffma", 2))}
SECTORS, REQUESTS = ([f"l1tex__t_{what}_pipe_lsu_mem_global_op_{way}.sum" for way in ("ld", "st")]
                     for what in ("sectors", "requests"))


def cuda_tool(bench: Bench, name: str) -> Optional[str]:
    found = None if bench.sized(0, 1) else shutil.which(name) or shutil.which(f"/usr/local/cuda/bin/{name}")
    if not found:
        bench.notes[f"The comparison is left out: it needs {name}, an NVIDIA GPU and the full sizes."] = None
    return found


def for_cuda(bench: Bench) -> Variant:
    """CUDA's tools must not load the libraries that a pack brings."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return Variant("CUDA", {"LD_LIBRARY_PATH": ":".join(folder for folder in folders if folder and
                                                         not Path(folder).is_relative_to(bench.build.parent))})


def reference(bench: Bench) -> Optional[str]:
    nvcc, source = cuda_tool(bench, "nvcc"), Path(__file__).resolve().with_name("reference.cu")
    program = bench.cache / f"reference-{hashlib.sha256(source.read_bytes()).hexdigest()[:16]}"
    if nvcc and not program.exists():
        bench.run([nvcc, "-O3", "-arch=native", "-o", str(program), str(source)], for_cuda(bench))
    return str(program) if nvcc else None


def print_roofs(found: Report) -> None:
    rows = [[f"bandwidth over {each['footprint_bytes'] >> 10:,} KiB", f"{each['bytes_per_s'] / 1e9:,.1f} GB/s"]
            for each in found["bandwidths"]]
    rates = found["operations_per_s"] | {key: value for key, value in found.items() if isinstance(value, (int, float))
                                         and key.endswith("_per_s")}
    rows += [[key, f"{(value or 0) / 1e9:,.2f} G a second"] for key, value in rates.items()]
    rows += [[key, f"{found[key] or 0:,}"] for key in ("launch_floor_ns", "memory_latency_ns", "resident_invocations")]
    print_table(f"The roofs, measured in {found['took_ns'] / 1e9:.2f} s", ["", ""], rows)


def roofs(bench: Bench) -> None:
    with Shelf(bench, "roofs") as shelf:
        ours: Report = {}
        theirs: dict[str, float] = {}
        with carrying_on(bench, "our roofs"):
            # Only a program of Vulkan 1.3 gets every benchmark of matrices.
            command = shelf.command("run", [bench.program("bench_gpu"), "start", "1.3"], "--roofs", "measure")
            said = shelf.save("benchmarks.txt", bench.run(["sh", "-c", '"$@" 2>&1', "sh", *command]))
            print_note("\n".join("    " + " ".join(line.split()[2:]) for line in said.splitlines()
                                 if line.startswith("vklap: roofs:") and "bytes" not in line))
            ours = shelf.report("run")["devices"][0]["roofs"]
            print_roofs(ours)
        with carrying_on(bench, "CUDA's roofs"):
            if program := reference(bench):
                theirs = parse_answer(shelf.save("cuda.txt", bench.run([program, "roofs"], for_cuda(bench))))
                print_note(", ".join(f"CUDA's {name}: {rate / 1e9:,.0f} G a second" for name, rate in theirs.items()))
        if ours and theirs:
            pairs = {"bandwidth": (ours["bandwidths"][-1]["bytes_per_s"],
                                   max(theirs[way] for way in ("read", "write", "copy", "memcpy")))}
            pairs |= {key: (ours["operations_per_s"][key] or 0, theirs[key]) for key in ("fp32", "fp16", "fp64")}
            print_table("The roofs beside CUDA's best, G a second", ["", "vklap", "CUDA", "difference", "within 10%"],
                        [[name, f"{our / 1e9:,.0f}", f"{their / 1e9:,.0f}", *agreement(our, their, 0.1)]
                         for name, (our, their) in pairs.items()])


def parse_metrics(output: str) -> dict[str, tuple[float, float]]:
    """Each kernel's operations, and sectors a request."""
    metrics: dict[str, dict[str, float]] = {}
    for row in csv.DictReader(line for line in output.splitlines() if line.startswith('"')):
        kernel = metrics.setdefault(row["Kernel Name"].split("(")[0], {})
        kernel[row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    return {name: (sum(kernel[metric] * weight for metric, weight in OPERATIONS.items()),
                   sum(kernel[metric] for metric in SECTORS) / sum(kernel[metric] for metric in REQUESTS))
            for name, kernel in metrics.items()}


def print_counts(report: Report, theirs: dict[str, tuple[float, float]]) -> None:
    rows = []
    for name in TWINS:
        counts = kernel_named(report, name)["inspection"]
        ours = (counts["flops"], counts["sectors"] / counts["requests"]) if counts and counts["requests"] else (0, 0)
        for place, figure in enumerate(("operations", "sectors a request")):
            right = theirs[name][place] if theirs else 0
            beside = [f"{right:,.2f}", *agreement(ours[place], right, 0.05)] if theirs else []
            rows.append([f"`{name}`", figure, f"{ours[place]:,.2f}", *beside])
    print_table("Counts for one call", ["kernel", "", "vklap", *(["ncu", "difference", "within 5%"] if theirs else [])],
                rows)


def ncu(bench: Bench) -> None:
    """Both tools' timed runs come second, so each finds its caches warm. Nsight Compute gets one call of each kernel,
    and we get four."""
    with Shelf(bench, "ncu") as shelf:
        theirs: dict[str, tuple[float, float]] = {}
        their_s = 0.0
        with carrying_on(bench, "Nsight Compute"):
            if (tool := cuda_tool(bench, "ncu")) and (program := reference(bench)):
                profiler = [tool, "--clock-control", "none"]
                metrics = ["--csv", "--print-units", "base", "--metrics", ",".join([*OPERATIONS, *SECTORS, *REQUESTS])]
                theirs = parse_metrics(shelf.save("ncu.csv", bench.run([*profiler, *metrics, program, "twins"],
                                                                       for_cuda(bench))))
                said, their_s = timed_run(bench, [*profiler, "--set", "full", program, "twins"], for_cuda(bench))
                shelf.save("ncu-full.txt", said)
        command = planted_command(bench, 1, *TWINS)
        bench.run(shelf.command("first", command))
        _, our_s = timed_run(bench, shelf.command("run", command))
        said, plain_s = timed_run(bench, command)
        shelf.save("unprofiled.txt", said)
        print_table("A whole inspection, with its report", ["", "s", "under half of Nsight Compute's"],
                    [["the program alone", f"{plain_s:.2f}", ""],
                     ["vklap inspect", f"{our_s:.2f}", verdict(our_s < their_s / 2) if their_s else ""],
                     *([["ncu --set full", f"{their_s:.2f}", ""]] if their_s else [])])
        with carrying_on(bench, "the counts"):
            print_counts(shelf.report("run"), theirs)
