"""Runs one program under several profilers at once, and gives each its turn."""

import shutil
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Callable, Sequence

from figures import Samples
from workers import END, INSIDE, ISOLATE, NONE, Answer, Bench, Failure, Report, Variant, Worker, check_of

PEER_REPEATS = 3  # peers are slow, and so far from the baseline that few samples place them
PEER_ROUNDS = 2


class Comparison:
    """Each repeat starts the program once for each variant. In each round, every request goes to each of them in
    turn, in an order that changes, so that a drift in the machine's speed falls on all alike."""

    def __init__(self, bench: Bench, variants: Sequence[Variant], command: Sequence[str], requests: Sequence[str],
                 rounds: int):
        self.bench = bench
        self.variants = list(variants)
        self.answers: dict[tuple[Variant, str], list[list[Answer]]] = defaultdict(list)
        self.reports: dict[Variant, list[Report]] = defaultdict(list)
        self.same_results: dict[Variant, list[bool]] = defaultdict(list)
        self.faulty: set[Variant] = set()
        self.program = Path(command[0]).name
        self.check = bench.settled_check([*(word.replace("{stamps}", "none") for word in command), requests[0]])
        for repeat in range(bench.repeats):
            with ExitStack() as stack:
                workers = [stack.enter_context(Worker(bench, variant, command)) for variant in self.variants
                           if repeat < PEER_REPEATS or not variant.is_peer]
                self.measure(workers, requests, bench.sized(rounds, 1), repeat)
        self.note_checks()

    def measure(self, workers: list[Worker], requests: Sequence[str], rounds: int, repeat: int) -> None:
        self.each(workers, Worker.await_start)
        self.each(workers, lambda worker: worker.send(requests[0]))  # all warm up at once, and compile their shaders
        checksums: dict[Variant, float] = {}
        self.each(workers, lambda worker: checksums.update({worker.variant: worker.answer()["checksum"]}))
        self.compare_results(checksums)
        for request in requests:
            self.each(workers, lambda worker: self.answers[worker.variant, request].append([]))
        for turn in range(rounds):
            for place, request in enumerate(requests):
                self.take_turn(workers, request, turn, shift=repeat + turn + place)
        self.each(workers, Worker.end_input)
        self.each(workers, Worker.finish)
        for worker in workers:
            if worker.variant.is_vklap:
                self.read_run(worker)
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
        self.compare_results(checksums)

    def compare_results(self, checksums: dict[Variant, float]) -> None:
        """A request with no results answers 0."""
        for variant, checksum in checksums.items():
            if variant is not NONE and (checksum or checksums[NONE]):
                self.same_results[variant].append(checksum == checksums[NONE])

    def read_run(self, worker: Worker) -> None:
        faults_before = self.bench.faults
        report = self.bench.report(worker.variant, worker.folder)
        self.reports[worker.variant].append(report)
        expected = "end" if worker.variant is END else self.check["placement"]
        check = check_of(report)
        if worker.variant not in (ISOLATE, INSIDE) and check["placement"] != expected:
            self.bench.fault(f"under {worker.variant.title}, {self.program} got {check['placement']} stamps and not "
                             f"{expected} stamps (self-check: {check['verdict']})")
        if self.bench.faults > faults_before:
            self.faulty.add(worker.variant)

    def note_checks(self) -> None:
        ours = {variant: same for variant, same in self.same_results.items() if variant.is_vklap}
        for variant, same in ours.items():
            if not all(same):
                self.faulty.add(variant)
                self.bench.fault(f"under {variant.title}, {same.count(False)} of {len(same)} results of "
                                 f"{self.program} differ from those with no profiler")
        if self.reports:
            every = [is_same for same in ours.values() for is_same in same]
            note = f"For {self.program}, the self-check chose {self.check['placement']} stamps."
            if every:
                note += f" {sum(every)} of {len(every)} results under vklap equal those with no profiler."
            self.bench.notes[note] = None

    def results_text(self, variant: Variant) -> str:
        same = self.same_results[variant]
        text = f"{sum(same)} of {len(same)}" if same else ""
        return text if all(same) else f"**{text}**"

    def unless_faulty(self, variant: Variant, verdict: str) -> str:
        """A fast run that did not do the job meets no target."""
        return "**void: see the fault below**" if variant in self.faulty else verdict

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
