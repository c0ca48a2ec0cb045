"""Whether `vklap inspect` is right about the planted kernels, and about llama.cpp."""

import re
import time
from dataclasses import dataclass
from typing import Callable

from figures import print_table, verdict
from inspecting import (Planted, Shelf, agreement, carrying_on, kernel_named, parse_planted, percent,
                        planted_command)
from program_sections import llama_command
from workers import NONE, Bench, Report, Worker

FINDINGS = ("small_grid", "register_spill", "low_occupancy", "scattered_access", "repeated_loads", "bank_conflicts",
            "atomic_contention", "divergence")
# The width, hidden width, keys' width and vocabulary of the models in tests/programs/llama_model.c.
MODEL_SIZES = {"1b": (2048, 5632, 256, 32000), "tiny": (256, 512, 128, 512)}
Q4_0_BYTES = 18 / 32  # of one weight


def findings_about(report: Report, kernel: str) -> list[tuple[Report, Report]]:
    return [(finding, subject) for finding in report["findings"] for subject in finding["subjects"]
            if subject["name"] == kernel]


def inspect_planted(shelf: Shelf, name: str, calls: int, plain: Planted) -> Report:
    output = shelf.bench.run(shelf.command(name, planted_command(shelf.bench, calls, name)))
    if parse_planted(output)[name].checksum != plain.checksum:
        shelf.bench.fault(f"{name} gave other results while it was inspected")
    return shelf.report(name)


def judge_pair(kind: str, plain: dict[str, Planted], faulty: Report, fixed: Report) -> list[str]:
    name, twin = f"{kind}_faulty", f"{kind}_fixed"
    found = findings_about(faulty, name)
    right = [(finding, subject) for finding, subject in found if finding["kind"] == kind]
    line = right[0][1].get("line") if right else None
    lines = plain[name].fault_lines
    blamed = [finding["kind"] for finding, _ in findings_about(fixed, twin)]
    up_to_ns = right[0][0]["lost_ns"] / max(1, kernel_named(faulty, name)["count"]) if right else 0
    saved_ns = plain[name].call_ns - plain[twin].call_ns
    return [f"`{kind}`",
            f"{', '.join(finding['kind'] for finding, _ in found) or 'none'}: "
            f"{verdict(bool(found) and found[0][0]['kind'] == kind)}",
            f"{line}: {verdict(line in lines)}" if lines else "",
            f"{', '.join(blamed) or 'none'}: {verdict(not blamed)}",
            f"{faulty['score']}, {fixed['score']}: {verdict(fixed['score'] > faulty['score'])}",
            f"{saved_ns / 1000:,.0f} of {up_to_ns / 1000:,.0f}: {verdict(0 < up_to_ns / 2 <= saved_ns <= up_to_ns)}"]


def describe_kernel(name: str, plain: Planted, report: Report) -> list[str]:
    kernel = kernel_named(report, name)
    counts, compiler = kernel["inspection"] or {}, kernel["compiler"] or {}
    times_ns = (plain.call_ns, kernel["mean_ns"], counts.get("limit_ns"))
    return [f"`{name}`", *(f"{(ns or 0) / 1000:,.0f}" for ns in times_ns),
            percent(counts.get("efficiency")), str(counts.get("limiter")),
            ", ".join(str(compiler.get(key)) for key in ("registers", "spill_bytes", "shared_bytes"))]


def planted(bench: Bench) -> None:
    calls = bench.sized(6, 2)
    verdicts, kernels = [], []
    with Shelf(bench, "planted") as shelf:
        plain = parse_planted(shelf.save("unprofiled.txt", bench.run(planted_command(bench, calls))))
        for kind in FINDINGS:
            with carrying_on(bench, kind):
                reports = {name: inspect_planted(shelf, name, calls, plain[name])
                           for name in (f"{kind}_faulty", f"{kind}_fixed")}
                kernels += [describe_kernel(name, plain[name], report) for name, report in reports.items()]
                verdicts.append(judge_pair(kind, plain, *reports.values()))
    print_table("The planted kernels, µs a call",
                ["kernel", "unprofiled", "inspected", "limit", "efficiency", "limiter", "registers, spill, shared"],
                kernels)
    print_table("Their findings", ["fault", "findings, the right one first", "line", "the twin's findings", "scores",
                                   'µs saved, of the "up to"'], verdicts)


@dataclass
class Served:
    checksum: float
    tokens_s: float
    whole_s: float  # from the command's start to its end


def serve(bench: Bench, command: list[str], verb: str, tokens: int) -> Served:
    start_s = time.monotonic()
    with Worker(bench, NONE, command) as worker:
        worker.await_start()
        answer = worker.ask(f"{verb} {tokens}")
        worker.finish()
    return Served(answer["checksum"], answer["wall_ns"] * tokens / 1e9, time.monotonic() - start_s)


def weights_footprint(counts: Report) -> float:
    return float(max(resource["footprint_bytes"] or 0 for resource in counts["resources"] if resource["binding"] == 0))


def product_operations(counts: Report) -> float:
    return float(counts["operations"]["matrix"] + counts["operations"]["int_matrix"] or counts["flops"])


def against_matrices(bench: Bench, shapes: list[Report], offsets: tuple[int, int], figure: Callable[[Report], float],
                     per_weight: float) -> list[list[str]]:
    """`offsets` are those of a matrix's rows and columns in the push constants. A shape's name shows only the words
    that vary, so each shape meets the nearest of the model's matrices that its name allows."""
    width, hidden, *heights = MODEL_SIZES["1b" if bench.sized(1, 0) else "tiny"]
    matrices = [(width, hidden), *((height, width) for height in (width, hidden, *heights))]
    rows = []
    for shape in shapes:
        ours, words = figure(shape["inspection"]), dict(re.findall(r"@(\d+)=(\d+)", shape["name"]))
        allowed = [matrix for matrix in matrices
                   if all(int(words.get(str(offset), side)) == side for offset, side in zip(offsets, matrix))]
        height, depth = min(allowed or matrices, key=lambda each: abs(ours / (each[0] * each[1] * per_weight) - 1))
        right = height * depth * per_weight
        rows.append([f"`{shape['name'][:70]}`", percent(shape["inspection"]["efficiency"]), f"{ours:,.0f}",
                     f"{right:,.0f} ({height} by {depth})", *agreement(ours, right, 0.05)])
    return rows or [["none was counted", "", "", "", "", verdict(False)]]


def print_llama(bench: Bench, report: Report, verb: str, tokens: int) -> None:
    shapes = [shape for shape in report["groups"] if shape.get("inspection")]
    best = max(shapes, key=lambda shape: shape["inspection"]["efficiency"] or 0)
    failing = [shape["name"][:60] for shape in shapes if shape["inspection"]["model_fails"]]
    share = report["inspected_share"]
    print_table(f"llama.cpp, {verb} {tokens}: the report", ["", "measured", "target", ""], [
        ["kernel time inspected", f"{share:.1%}", "at least 95%", verdict(share >= 0.95)],
        ["highest efficiency", f"{percent(best['inspection']['efficiency'])}, `{best['name'][:60]}`", "", ""],
        ["shapes over 100%", f"{len(failing)} {'; '.join(failing[:4])}", "none", verdict(not failing)]])
    vectors = [shape for shape in shapes if shape["name"].startswith("mul_mat_vec")]
    products = [shape for shape in shapes if shape["name"].startswith("matmul")]
    if verb == "generate":
        title, rows = "bytes of weights", against_matrices(bench, vectors, (12, 0), weights_footprint, Q4_0_BYTES)
    else:
        title, rows = "2MNK operations", against_matrices(bench, products, (0, 8), product_operations, 2 * tokens)
    print_table(f"llama.cpp, {verb} {tokens}: {title}",
                ["shape", "efficiency", "counted", "right", "difference", "within 5%"], rows)


def llama_inspect(bench: Bench) -> None:
    command = llama_command(bench, "1b", "q4_0")
    with Shelf(bench, "llama-inspect") as shelf:
        for verb, tokens in (("generate", bench.sized(128, 8)), ("prompt", bench.sized(512, 32))):
            with carrying_on(bench, f"llama.cpp, {verb}"):
                # This fills the driver's cache, with the program's kernels and with ours.
                first = serve(bench, shelf.command(f"{verb}-first", command), verb, tokens)
                plain = serve(bench, command, verb, tokens)
                inspected = serve(bench, shelf.command(verb, command), verb, tokens)
                shelf.save(f"{verb}-times.txt", f"first {first}\nunprofiled {plain}\ninspected {inspected}\n")
                same = plain.checksum == first.checksum == inspected.checksum
                if not same:
                    bench.fault(f"llama.cpp gave other logits while {verb} was inspected")
                rows = [[title, f"{alone:.2f}", f"{ours:.2f}", f"{cold:.2f}",
                         verdict(ours <= 2 * alone) if verb == "generate" else ""]
                        for title, alone, ours, cold in (
                            ("the tokens", plain.tokens_s, inspected.tokens_s, first.tokens_s),
                            ("the whole command", plain.whole_s, inspected.whole_s, first.whole_s))]
                print_table(f"llama.cpp, {verb} {tokens}, s. The same logits: {verdict(same)}",
                            ["", "unprofiled", "inspected", "the first time", "at most twice"], rows)
                print_llama(bench, shelf.report(verb, "--group-by", "shape"), verb, tokens)
