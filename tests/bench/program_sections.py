"""What the layer costs real programs."""

import statistics
from collections import Counter
from operator import itemgetter
from typing import Callable, Iterator

from comparison import Comparison
from figures import median, percent_more, print_table, spread, verdict
from layer_sections import readings
from workers import END, INSIDE, ISOLATE, NONE, VKLAP, Bench, Failure, Report, Variant, check_of, timed_inside

GGML_LOGGER = Variant("ggml's logger", {"GGML_VK_PERF_LOGGER": "1"}, is_peer=True)
GGML_CONCURRENT = Variant("ggml's logger, concurrent", GGML_LOGGER.variables | {"GGML_VK_PERF_LOGGER_CONCURRENT": "1"},
                          is_peer=True)


def print_overhead(title: str, unit: str, runs: Comparison, request: str, limits: dict[Variant, float]) -> None:
    baseline = runs.samples(NONE, request)
    rows = []
    for variant in runs.variants:
        samples = runs.samples(variant, request)
        added = percent_more(samples, baseline)
        target = f"at most {limits[variant]}%: {added.against(limits[variant])}" if variant in limits else ""
        rows.append([variant.title, f"{1e9 / median(samples):,.1f}", spread(samples),
                     "" if variant is NONE else added.text("%"), runs.results_text(variant),
                     runs.unless_faulty(variant, target)])
    print_table(title, ["", f"{unit} a second", "spread", "time added", "same results", "target"], rows)


def model_file(bench: Bench, size: str, weights: str) -> str:
    size = size if bench.sized(1, 0) else "tiny"
    path = bench.cache / f"{size}-{weights}.gguf"
    if not path.exists():
        draft = path.with_suffix(".draft")
        bench.run([bench.program("program_llama_model"), size, weights, str(draft)])
        draft.rename(path)
    return str(path)


def llama_command(bench: Bench, size: str, weights: str) -> list[str]:
    return [bench.program("program_llama"), model_file(bench, size, weights)]


def compare_llama(bench: Bench, size: str, weights: str, request: str, rounds: int) -> Comparison:
    command = llama_command(bench, size, weights)
    return Comparison(bench, bench.variants(ISOLATE, GGML_CONCURRENT, GGML_LOGGER), command, [request], rounds)


def print_capture(title: str, variant: Variant, report: Report) -> None:
    times = [(kernel["total_ns"] + kernel["shared_ns"], kernel["name_source"]) for kernel in report["kernels"]]
    named = 100 * sum(ns for ns, source in times if source != "hash") / max(1, sum(ns for ns, _ in times))
    size = report["run_bytes"] / max(1, report["dispatches"]["timed"])
    timed = report["dispatches"]["timed"]
    rows = [["bytes a dispatch", f"{size:.1f}", "at most 10", verdict(size <= 10)],
            ["share of kernel time with real names", f"{named:.1f}%", "at least 95%", verdict(named >= 95)]]
    if variant is INSIDE:
        rows.append(["timed from inside", f"{timed_inside(report):,}", "all", verdict(timed_inside(report) == timed)])
    print_table(f"{title}: the run of {timed:,} dispatches under {variant.title}", ["", "measured", "target", ""], rows)


def largest_kernels(reports: dict[Variant, Report], other: Variant) -> Iterator[tuple[Report, float, float]]:
    """The five largest kernels with the default settings, each with its mean there and under `other`."""
    for kernel in sorted(reports[VKLAP]["kernels"], key=itemgetter("total_ns"), reverse=True)[:5]:
        default_ns, other_ns = (readings([reports[each]], kernel["name"], "mean_ns") for each in (VKLAP, other))
        if not (default_ns and other_ns):
            raise Failure(f"{kernel['name']} has no time of its own to compare under {other.title}")
        yield kernel, default_ns[0], other_ns[0]


def print_agreement(title: str, reports: dict[Variant, Report], other: Variant, limit_ns: int) -> None:
    rows = [[f"`{kernel['name']}`", f"{default_ns:,.0f}", f"{other_ns:,.0f}", f"{default_ns - other_ns:+,.0f}",
             verdict(abs(default_ns - other_ns) <= max(limit_ns, 0.1 * other_ns))]
            for kernel, default_ns, other_ns in largest_kernels(reports, other)]
    print_table(f"{title}: the five largest kernels' costs, mean ns",
                ["kernel", VKLAP.title, other.title, "difference", f"within 10% or {limit_ns / 1000} µs"], rows)


def generation(bench: Bench, size: str, tokens: int, end_limit: float) -> None:
    request = f"generate {bench.sized(tokens, 12)}"
    runs = compare_llama(bench, size, "q4_0", request, 8)
    title = f"llama.cpp {size if bench.sized(1, 0) else 'tiny'} Q4_0, generating"
    print_overhead(title, "tokens", runs, request, {VKLAP: 2, END: end_limit, INSIDE: 3})
    for variant in bench.choose(VKLAP, INSIDE):
        print_capture(title, variant, runs.reports[variant][0])
    if VKLAP not in bench.chosen or not bench.choose(END, INSIDE):
        return
    # Each run has the device to itself: a comparison's runs warm up together, which inflates their means.
    command = [*llama_command(bench, size, "q4_0"), *[request] * 6]
    reports = {variant: bench.report_alone(command, variant) for variant in bench.choose(VKLAP, END, INSIDE)}
    if END in reports and check_of(reports[VKLAP])["placement"] == "launch":
        print_agreement(title, reports, END, 500)
    if INSIDE in reports:
        print_agreement(title, reports, INSIDE, 300)


def llama_1b(bench: Bench) -> None:
    generation(bench, "1b", tokens=32, end_limit=22)


def llama_7b(bench: Bench) -> None:
    generation(bench, "7b", tokens=16, end_limit=20)


def prompt(bench: Bench) -> None:
    tokens = bench.sized(512, 16)
    for weights in ("F16", "Q4_K"):
        runs = compare_llama(bench, "1b", weights, f"prompt {tokens}", rounds=12)
        title = f"llama.cpp {'1b' if bench.sized(1, 0) else 'tiny'} {weights}, a prompt of {tokens} tokens"
        print_overhead(title, "tokens", runs, f"prompt {tokens}", {VKLAP: 3, INSIDE: 3})


def vkfft(bench: Bench) -> None:
    for side in (bench.sized(256, 32), bench.sized(1024, 64)):
        request = f"transform {bench.sized(25, 2)} {bench.sized(8, 2)}"
        runs = Comparison(bench, bench.variants(ISOLATE), [bench.program("program_vkfft"), str(side)], [request], 12)
        print_overhead(f"VkFFT, {side} by {side}, there and back", "round trips", runs, request, {VKLAP: 3, INSIDE: 3})


def wgpu(bench: Bench) -> None:
    request = f"count {bench.sized(20, 2)} {bench.sized(200, 8)}"
    runs = Comparison(bench, bench.variants(ISOLATE), [bench.program("program_wgpu")], [request], rounds=12)
    print_overhead("wgpu, two small kernels by turns", "dispatches", runs, request, {VKLAP: 3, INSIDE: 3})


def self_check(bench: Bench) -> None:
    """A driver may treat a program by its name, so each has a verdict of its own."""
    programs: dict[str, Callable[[], list[str]]] = {
        "ours": lambda: [bench.program("bench_gpu"), "start"],
        "llama.cpp": lambda: [bench.program("program_llama"), model_file(bench, "tiny", "q4_0"), "generate 1"],
        "VkFFT": lambda: [bench.program("program_vkfft"), "32", "transform 1 1"],
        "wgpu": lambda: [bench.program("program_wgpu"), "count 1 2"]}
    rows = []
    for title, make_command in programs.items():
        try:
            command = make_command()
        except Failure as failure:
            bench.notes[f"{title} is left out: {failure}."] = None
            continue
        cold = (Variant(VKLAP.title, VKLAP.variables | {"XDG_CACHE_HOME": str(bench.new_folder())})
                for _ in range(bench.repeats))
        checks = [bench.check_alone(command, variant) for variant in cold]
        verdicts = Counter(check["verdict"] for check in checks)
        middle = {key: statistics.median(check[key] for check in checks)
                  for key in checks[0] if key.endswith(("_ns", "_s"))}
        longest_ms = max(check["took_ns"] for check in checks) / 1e6
        rows.append([title, ", ".join(f"{count} {name}" for name, count in verdicts.items()),
                     *(f"{middle[key]:,.0f}" for key in ("launch_floor_ns", "end_stamp_ns", "launch_stamp_ns")),
                     f"{middle['copy_bytes_per_s'] / 1e9:,.0f}", f"{middle['took_ns'] / 1e6:.0f}", f"{longest_ms:.0f}",
                     verdict(longest_ms < 100 and set(verdicts) in ({"proved"}, {"refused"}))])
    print_table("The self-check, with nothing cached",
                ["program", "verdicts", "launch floor, ns", "end stamp, ns", "launch stamp, ns", "copy, GB/s", "ms",
                 "longest, ms", "one verdict, in under 100 ms"], rows)
