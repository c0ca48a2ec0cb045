"""Runs one program under several profilers at once, and gives each its turn. See tests/programs/requests.h."""

import json
import os
import select
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

from figures import Samples, print_note

TIMEOUT_S = 300
PEER_TIMEOUT_S = 60
PEER_REPEATS = 3  # peers are slow, and so far from the baseline that few samples place them
PEER_ROUNDS = 2

Answer = dict[str, float]
Report = dict[str, Any]


class Failure(Exception):
    """A section cannot go on."""


@dataclass(frozen=True, eq=False)
class Variant:
    title: str
    variables: dict[str, str] = field(default_factory=dict)
    stamps: str = "none"  # what bench_gpu writes itself
    is_peer: bool = False

    @property
    def is_vklap(self) -> bool:
        return "VKLAP_ENABLE" in self.variables


NONE = Variant("no profiler")
VKLAP = Variant("vklap", {"VKLAP_ENABLE": "1"})
END = Variant("vklap, placement=end", VKLAP.variables | {"VK_VKLAP_PROFILER_PLACEMENT": "end"})
ISOLATE = Variant("a stamp pair and a barrier around each dispatch (vklap, mode=isolate)",
                  VKLAP.variables | {"VK_VKLAP_PROFILER_MODE": "isolate"}, is_peer=True)
PAIR = Variant("a stamp pair around each dispatch", stamps="pair", is_peer=True)


@dataclass
class Bench:
    build: Path
    cache: Path  # outlasts this command: models and compiled shaders
    scratch: Path
    repeats: int
    with_peers: bool
    small: bool
    keep: bool
    layer: Optional[tuple[str, Path]]
    layer_variables: dict[str, str]
    on_cpu: bool = False
    check: dict[str, Any] = field(default_factory=dict)  # the self-check's figures
    notes: dict[str, None] = field(default_factory=dict)  # a set, in order
    faults: int = 0

    def sized(self, full: int, small: int) -> int:
        """The size of some work for the Vulkan device."""
        return small if self.small or self.on_cpu else full

    def program(self, name: str) -> str:
        path = self.build / ("bin" if name == "vklap" else "tests/bin") / name
        if not path.exists():
            raise Failure(f"{name} was not built: what it needs is not installed")
        return str(path)

    def variants(self, *peers: Variant) -> list[Variant]:
        if self.layer:
            name, folder = self.layer
            libraries = ":".join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
            variables = {"VK_ADD_LAYER_PATH": str(folder), "VK_INSTANCE_LAYERS": name, "LD_LIBRARY_PATH": libraries}
            peers += (Variant(name, variables | self.layer_variables, is_peer=True),)
        return [NONE, VKLAP, END, *(peers if self.with_peers else ())]

    def new_folder(self) -> Path:
        (self.scratch / "work").mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.scratch / "work"))

    def environment(self, variant: Variant, folder: Path) -> dict[str, str]:
        ours = ("VKLAP_", "VK_VKLAP_", "VK_PROFILER_", "VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_", "GGML_VK_PERF_")
        variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.cache.mkdir(parents=True, exist_ok=True)
        variables |= {"XDG_CACHE_HOME": str(self.scratch), "XDG_DATA_HOME": str(self.scratch),
                      "MESA_SHADER_CACHE_DIR": str(self.cache), "__GL_SHADER_DISK_CACHE_PATH": str(self.cache)}
        if self.on_cpu:
            variables["GGML_VK_VISIBLE_DEVICES"] = "0"
        if variant.is_vklap:
            shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
            variables |= {"XDG_DATA_DIRS": f"{self.build}/share:{shared}",
                          "VK_VKLAP_PROFILER_OUTPUT_DIR": str(folder / "run")}
        return variables | variant.variables

    def run(self, command: Sequence[str], variant: Variant = NONE, folder: Optional[Path] = None) -> str:
        """The output of a command that must succeed."""
        folder = folder or self.scratch
        try:
            done = subprocess.run(command, env=self.environment(variant, folder), cwd=folder, capture_output=True,
                                  stdin=subprocess.DEVNULL, timeout=TIMEOUT_S, errors="replace", check=False)
        except subprocess.TimeoutExpired as error:
            raise Failure(f"{Path(command[0]).name} did not end in {TIMEOUT_S} s") from error
        if done.returncode != 0:
            raise Failure(f"{Path(command[0]).name} ended with status {done.returncode}: {done.stderr[-600:]}")
        return done.stdout

    def report(self, variant: Variant, folder: Path) -> Report:
        """A layer that records nothing would look very fast, so every run is read."""
        run = folder / "run"
        report: Report = json.loads(self.run([self.program("vklap"), "report", str(run), "--format", "json"]))
        report["run_bytes"] = sum(file.stat().st_size for file in run.iterdir())
        counts = report["dispatches"]
        if counts["timed"] == 0 or counts["untimed"] or counts["dropped"] or counts["excluded"]:
            self.fault(f"under {variant.title}, not every dispatch was recorded: {json.dumps(counts)}")
        return report

    def fault(self, text: str) -> None:
        self.faults += 1
        self.notes[f"**Fault:** {text}."] = None

    def finish_section(self) -> None:
        for note in self.notes:
            print_note(note)
        self.notes.clear()
        if not self.keep:
            shutil.rmtree(self.scratch / "work", ignore_errors=True)


def parse_answer(output: str) -> Answer:
    line = next(line for line in output.splitlines() if line.startswith("@ "))
    return {key: float(value) for key, value in (word.split("=") for word in line.split()[1:])}


class Worker:
    """A running program. It uses nothing while it waits for a request."""

    def __init__(self, bench: Bench, variant: Variant, command: Sequence[str]):
        self.variant = variant
        self.folder = bench.new_folder()
        self.pending = b""
        self.timeout_s = PEER_TIMEOUT_S if variant.is_peer else TIMEOUT_S
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen([word.replace("{stamps}", variant.stamps) for word in command], bufsize=0,
                                            env=bench.environment(variant, self.folder), cwd=self.folder,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def failure(self, what: str) -> Failure:
        log = (self.folder / "log").read_text(errors="replace")
        return Failure(f"under {self.variant.title}, {what} (status {self.process.poll()}): {log[-600:].strip()}")

    def answer(self) -> Answer:
        assert self.process.stdout
        deadline_s = time.monotonic() + self.timeout_s
        while True:
            line, newline, rest = self.pending.partition(b"\n")
            if newline:
                self.pending = rest
                if line.startswith(b"@ "):
                    return parse_answer(line.decode())
            elif not select.select([self.process.stdout], [], [], max(0, deadline_s - time.monotonic()))[0]:
                raise self.failure(f"no answer came in {self.timeout_s} s")
            elif more := self.process.stdout.read(4096):
                self.pending += more
            else:
                raise self.failure("the program ended early")

    def await_start(self) -> int:
        """Gives the process id. The loader passes over a layer that it cannot load, which would look very fast."""
        pid = int(self.answer()["pid"])
        layer_folder = self.variant.variables.get("VK_ADD_LAYER_PATH")
        if layer_folder and layer_folder not in Path(f"/proc/{pid}/maps").read_text():
            raise self.failure(f"no library was loaded from {layer_folder}")
        return pid

    def send(self, request: str) -> None:
        assert self.process.stdin
        try:
            self.process.stdin.write(f"{request}\n".encode())
        except BrokenPipeError as error:
            raise self.failure("the program ended early") from error

    def ask(self, request: str) -> Answer:
        self.send(request)
        return self.answer()

    def end_input(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()
            self.process.stdin = None

    def finish(self) -> None:
        self.end_input()
        try:
            self.process.communicate(timeout=self.timeout_s)
        except subprocess.TimeoutExpired as error:
            raise self.failure("the program did not end") from error
        if self.process.returncode != 0:
            raise self.failure("the program failed")


class Comparison:
    """Each repeat starts the program once for each variant. In each round, every request goes to each of them in
    turn, in an order that changes, so that a drift in the machine's speed falls on all alike."""

    def __init__(self, bench: Bench, variants: Sequence[Variant], command: Sequence[str], requests: Sequence[str],
                 rounds: int):
        self.bench = bench
        self.variants = list(variants)
        self.answers: dict[tuple[Variant, str], list[list[Answer]]] = defaultdict(list)
        self.reports: dict[Variant, list[Report]] = defaultdict(list)
        for repeat in range(bench.repeats):
            with ExitStack() as stack:
                workers = [stack.enter_context(Worker(bench, variant, command)) for variant in self.variants
                           if repeat < PEER_REPEATS or not variant.is_peer]
                self.measure(workers, requests, bench.sized(rounds, 1), repeat)

    def measure(self, workers: list[Worker], requests: Sequence[str], rounds: int, repeat: int) -> None:
        self.each(workers, Worker.await_start)
        self.each(workers, lambda worker: worker.send(requests[0]))  # all warm up at once, and compile their shaders
        self.each(workers, Worker.answer)
        for request in requests:
            self.each(workers, lambda worker: self.answers[worker.variant, request].append([]))
        for turn in range(rounds):
            for place, request in enumerate(requests):
                self.take_turn(workers, request, turn, shift=repeat + turn + place)
        self.each(workers, Worker.end_input)
        self.each(workers, Worker.finish)
        for worker in workers:
            if worker.variant.is_vklap:
                self.reports[worker.variant].append(self.bench.report(worker.variant, worker.folder))
            elif not self.bench.keep:
                shutil.rmtree(worker.folder)  # a peer's files can be very large

    def take_turn(self, workers: list[Worker], request: str, turn: int, shift: int) -> None:
        checksums: dict[Variant, float] = {}

        def sample(worker: Worker) -> None:
            if turn < PEER_ROUNDS or not worker.variant.is_peer:
                answer = worker.ask(request)
                self.answers[worker.variant, request][-1].append(answer)
                checksums[worker.variant] = answer["checksum"]

        workers.sort(key=lambda worker: (self.variants.index(worker.variant) + shift) % len(self.variants),
                     reverse=shift // len(self.variants) % 2 == 1)
        self.each(workers, sample)
        for variant, checksum in checksums.items():
            if variant.is_vklap and checksum != checksums.get(NONE, checksum):
                self.bench.fault(f"under {variant.title}, '{request}' gave other results")

    def each(self, workers: list[Worker], step: Callable[[Worker], object]) -> None:
        """A peer that fails is left out from then on."""
        for worker in list(workers):
            try:
                step(worker)
            except Failure as failure:
                if not worker.variant.is_peer:
                    raise
                self.bench.notes[f"A peer is left out: {failure}"] = None
                worker.process.kill()
                workers.remove(worker)
                self.variants.remove(worker.variant)

    def samples(self, variant: Variant, request: str, key: str = "wall_ns") -> Samples:
        return [[answer[key] for answer in start] for start in self.answers[variant, request]]
