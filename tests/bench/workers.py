"""Starts programs under a profiler, and talks to them. See tests/programs/requests.h."""

import json
import os
import select
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any, Optional, Sequence

from figures import print_note

TIMEOUT_S = 300
CHECK_TRIES = 3
PEER_TIMEOUT_S = 60
SHADER_CACHE_VARIABLES = ("MESA_SHADER_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH")

Answer = dict[str, float]
Report = dict[str, Any]
Check = dict[str, Any]  # a queue's `self_check` in a report, and its `placement`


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
INSIDE = Variant("vklap, mode=inside", VKLAP.variables | {"VK_VKLAP_PROFILER_MODE": "inside"})
ISOLATE = Variant("a stamp pair and a barrier around each dispatch (vklap, mode=isolate)",
                  VKLAP.variables | {"VK_VKLAP_PROFILER_MODE": "isolate"}, is_peer=True)
SAMPLED = Variant("vklap, sample=100", VKLAP.variables | {"VK_VKLAP_PROFILER_SAMPLE": "100"})
PAUSED = Variant("vklap, paused", VKLAP.variables | {"VK_VKLAP_PROFILER_PAUSED": "true"})
PAIR = Variant("a stamp pair around each dispatch", stamps="pair", is_peer=True)
CHOICES = {"default": VKLAP, "end": END, "inside": INSIDE, "sampled": SAMPLED, "paused": PAUSED}  # for --variants


def timed_inside(report: Report) -> int:
    return sum(kernel["running_count"] or 0 for kernel in report["kernels"])


def check_of(report: Report) -> Check:
    """That of the queue with the most dispatches: a program may have others, for copies."""
    queues = [queue for device in report["devices"] for queue in device["queues"]]
    if not queues:
        raise Failure("a run under vklap holds no work")
    queue = max(queues, key=itemgetter("dispatches"))
    return {**queue["self_check"], "placement": queue["placement"]}


@dataclass
class Bench:
    build: Path
    cache: Path  # outlasts this command: models and compiled shaders
    scratch: Path
    repeats: int
    chosen: set[Variant]  # of CHOICES
    with_peers: bool
    small: bool
    keep: bool
    layer: Optional[tuple[str, Path]]
    layer_variables: dict[str, str]
    archive: Optional[Path] = None
    on_cpu: bool = False
    checks: dict[str, Check] = field(default_factory=dict)  # by program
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

    def choose(self, *variants: Variant) -> list[Variant]:
        """Those that the command line has not left out."""
        return [variant for variant in variants if variant in self.chosen or
                (variant not in CHOICES.values() and (self.with_peers or not variant.is_peer))]

    def variants(self, *peers: Variant) -> list[Variant]:
        if self.layer:
            name, folder = self.layer
            libraries = ":".join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
            variables = {"VK_ADD_LAYER_PATH": str(folder), "VK_INSTANCE_LAYERS": name, "LD_LIBRARY_PATH": libraries}
            peers += (Variant(name, variables | self.layer_variables, is_peer=True),)
        return self.choose(NONE, VKLAP, END, INSIDE, *peers)

    def new_folder(self) -> Path:
        (self.scratch / "work").mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self.scratch / "work"))

    def environment(self, variant: Variant, folder: Path) -> dict[str, str]:
        ours = ("VKLAP_", "VK_VKLAP_", "VK_PROFILER_", "VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_", "GGML_VK_PERF_")
        variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.cache.mkdir(parents=True, exist_ok=True)
        variables |= {"XDG_CACHE_HOME": str(self.scratch), "XDG_DATA_HOME": str(self.scratch)}
        variables |= dict.fromkeys(SHADER_CACHE_VARIABLES, str(self.cache))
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

    def read_report(self, folder: Path) -> Report:
        run = folder / "run"
        report: Report = json.loads(self.run([self.program("vklap"), "report", str(run), "--format", "json"]))
        report["run_bytes"] = sum(file.stat().st_size for file in run.iterdir())
        return report

    def report(self, variant: Variant, folder: Path) -> Report:
        """A layer that records nothing would look very fast, so every run is read."""
        report = self.read_report(folder)
        counts = report["dispatches"]
        if {outcome for outcome in ("timed", "untimed", "dropped", "excluded") if counts[outcome]} != \
                {"excluded" if variant is PAUSED else "timed"}:
            self.fault(f"under {variant.title}, the counts of dispatches are wrong: {json.dumps(counts)}")
        if variant is INSIDE and timed_inside(report) != counts["timed"]:
            self.fault(f"only {timed_inside(report):,} of {counts['timed']:,} dispatches were timed from inside")
        return report

    def report_alone(self, command: Sequence[str], variant: Variant) -> Report:
        folder = self.new_folder()
        self.run(command, variant, folder)
        return self.report(variant, folder)

    def check_alone(self, command: Sequence[str], variant: Variant = VKLAP) -> Check:
        return check_of(self.report_alone(command, variant))

    def settled_check(self, command: Sequence[str]) -> Check:
        """The verdict is cached for each program, and is inconclusive while others use the device."""
        if command[0] not in self.checks:
            tries = (self.check_alone(command) for _ in range(CHECK_TRIES))
            # A busy CPU leaves it inconclusive too, but a CPU gets end stamps either way.
            check = next((check for check in tries if self.on_cpu or check["verdict"] in ("proved", "refused")), None)
            if not check:
                raise Failure(f"the self-check came to no verdict in {CHECK_TRIES} runs of {Path(command[0]).name}")
            self.checks[command[0]] = check
        return self.checks[command[0]]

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
