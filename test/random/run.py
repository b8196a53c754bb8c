#!/usr/bin/env python3
"""Tests the plugin on random C programs, against an interpreter that differentiates them."""

import argparse
import itertools
import os
import re
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import harness
from builds import LOCATED_STOP, ROTATIONS, Build, Failure, Toolchain, tuned
from generator.builder import KINDS, Request
from generator.draw import draw
from harness import Case
from program import Program
from reduction import reduce

BATCH = 10  # programs in one file; they share their builds
FLAGS = {  # what an option adds to every build
    "parallel": ["-fopenmp"],
    "sanitize": ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
    "context": ["-DIN_CONTEXT"],
    "imprecise": ["-fplugin-arg-ad-collapse-all"],
    "aarch64": ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static"],
}


@dataclass(frozen=True)
class Finding:
    cases: Sequence[Case]
    build: Build
    failure: Failure

    @property
    def seeds(self) -> tuple[int, int]:
        return self.cases[0][0].seed, self.cases[-1][0].seed


def first_failure(findings: Iterable[Finding | None]) -> Finding | None:
    return next((found for found in findings if found and not found.failure.is_allowed), None)


def is_blamed(program: Program, batch: Finding) -> bool:
    """Whether an error of the batch stands at one of the program's lines."""
    before = harness.source(batch.cases, batch.build.modes).partition(program.source())[0]
    lines = range(before.count("\n") + 1, (before + program.source()).count("\n") + 2)
    errors = re.findall(r"\.c:(\d+):\d+: error", batch.failure.output)
    return any(int(line) in lines for line in errors)


@dataclass(frozen=True)
class Tester:
    toolchain: Toolchain
    request: Request
    all_builds: bool
    reduces: bool

    def test_batch(self, seeds: list[int]) -> list[Finding]:
        """At most one finding for each seed: its first failure, or else an allowed error."""
        cases = [case for seed in seeds for case in draw(seed, self.request)]
        findings: dict[tuple[int, int], Finding] = {}
        for build in self.builds(seeds[0] // BATCH):
            if cases and (batch := self.attempt(cases, build)):
                findings |= {finding.seeds: finding for finding in self.separate(batch)}
                failed = {span for span, found in findings.items() if not found.failure.is_allowed}
                cases = [case for case in cases if (case[0].seed,) * 2 not in failed]
        return list(findings.values())

    def separate(self, batch: Finding) -> list[Finding]:
        """The findings of single programs, and the batch's own if they do not explain it."""
        programs = [
            list(calls) for _, calls in itertools.groupby(batch.cases, lambda case: case[0].seed)
        ]
        if batch.failure.kind == LOCATED_STOP:  # the driver went on, and has made every call
            stops = ((calls, batch.failure.stop_of(calls[0][0].seed)) for calls in programs)
            return [Finding(calls, batch.build, stop) for calls, stop in stops if stop]
        blamed = [calls for calls in programs if is_blamed(calls[0][0], batch)]
        rest = [case for calls in programs if calls not in blamed for case in calls]
        if batch.failure.is_allowed and blamed:  # the others can stay together
            found = [self.isolate(calls, batch.build) for calls in blamed]
            again = self.attempt(rest, batch.build) if rest else None
            return [*filter(None, found), *(self.separate(again) if again else [])]
        alone = [finding for calls in programs if (finding := self.isolate(calls, batch.build))]
        is_explained = batch.failure.is_allowed or any(not f.failure.is_allowed for f in alone)
        return alone if is_explained else [*alone, batch]

    def builds(self, batch: int) -> list[Build]:
        rotation = ROTATIONS[self.request.suite]
        if self.request.kind == "large":
            rotation = tuned(rotation, bool(self.toolchain.emulator))
        if self.all_builds:
            return list(dict.fromkeys(itertools.chain.from_iterable(rotation)))
        return rotation[batch % len(rotation)]

    def attempt(self, cases: Sequence[Case], build: Build) -> Finding | None:
        failure = self.toolchain.test(cases, build)
        return Finding(cases, build, failure) if failure else None

    def isolate(self, calls: Sequence[Case], build: Build) -> Finding | None:
        """Tests one program by itself, and narrows a failure down to one call in one mode."""
        finding = self.attempt(calls, build)
        if not finding or finding.failure.kind == LOCATED_STOP:
            return finding
        builds = [replace(build, modes=(mode,)) for mode in build.modes]
        if finding.failure.is_allowed:  # one mode's refusal must not hide another's wrong number
            others = [self.isolate(calls, single) for single in builds if single != build]
            return first_failure(others) or finding
        singly = (self.attempt([call], single) for call in calls for single in builds)
        finding = first_failure(singly) or finding
        return self.shrink(finding) if self.reduces else finding

    def shrink(self, finding: Finding) -> Finding:
        def still_fails(case: Case) -> bool:
            failure = self.toolchain.test([case], finding.build)
            return failure is not None and failure.resembles(finding.failure)

        return self.attempt([reduce(finding.cases[0], still_fails)], finding.build) or finding


def report(finding: Finding, toolchain: Toolchain, folder: Path | None) -> None:
    """Prints a line, and saves the program if there is a folder."""
    seeds, failure = "-".join(map(str, dict.fromkeys(finding.seeds))), finding.failure
    print(f"seed {seeds} ({finding.build}): {failure.kind}: {failure.headline()}", flush=True)
    if not folder:
        return
    source = folder.resolve() / f"seed-{seeds}.c"
    executable = str(source.with_suffix(""))
    compilation = [*toolchain.command(finding.build), str(source), "-lm", "-o", executable]
    command = f"{shlex.join(compilation)} && {shlex.join([*toolchain.emulator, executable])}"
    folder.mkdir(parents=True, exist_ok=True)
    source.write_text(f"// {command}\n{harness.stand_alone(finding.cases, finding.build.modes)}")
    print(f"    {command}", flush=True)


def batches(first: int, count: int) -> list[list[int]]:
    """Aligned, so that a seed meets the same builds whichever range it is run in."""
    groups = itertools.groupby(range(first, first + count), key=lambda seed: seed // BATCH)
    return [list(seeds) for _, seeds in groups]


def natural(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError("must not be negative")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("plugin", type=Path, help="the path of libad.so")
    add("--order", choices=ROTATIONS, default="first", help="the derivatives to test")
    add("--kind", choices=KINDS, help="the kind of every program; by default a mix")
    add("--first", type=natural, default=0, help="the first seed")
    add("--count", type=natural, default=200, help="the number of programs")
    add("--jobs", type=natural, default=0, help="worker processes; by default one for each core")
    add("--keep", type=Path, help="where to save failing programs; by default a temporary folder")
    add("--reduce", action="store_true", help="shrink failing programs before saving them")
    add("--all-builds", action="store_true", help="use every configuration on every program")
    add("--parallel", action="store_true", help="give the programs OpenMP's loops")
    add("--sanitize", action="store_true", help="build with ASan and UBSan")
    add("--context", action="store_true", help="pass all memory under ad_context and ad_wrt")
    add("--hostile", action="store_true", help="overlap arguments, leak addresses, enable traps")
    add("--imprecise", action="store_true", help="force the analyses to their least precision")
    add("--aarch64", action="store_true", help="compile for AArch64, and run under qemu-aarch64")
    add("--clang", default="clang-22", help="the compiler")
    arguments = parser.parse_args()
    if not arguments.plugin.is_file():
        parser.error(f"{arguments.plugin} does not exist")
    if arguments.kind == "large" and (arguments.parallel or arguments.hostile):
        parser.error("large programs are neither parallel nor hostile")
    if arguments.order == "sparse" and arguments.hostile:
        parser.error("sparse matrices are not tested on hostile programs")
    return arguments


def run(arguments: argparse.Namespace, toolchain: Toolchain) -> list[Failure]:
    toolchain.compile_driver()
    request = Request(arguments.order, arguments.kind, arguments.parallel, arguments.hostile)
    tester = Tester(toolchain, request, arguments.all_builds, arguments.reduce)
    folder: Path | None = arguments.keep
    failures = []
    with ProcessPoolExecutor(arguments.jobs or len(os.sched_getaffinity(0))) as pool:
        results = pool.map(tester.test_batch, batches(arguments.first, arguments.count))
        for finding in itertools.chain.from_iterable(results):
            failures.append(finding.failure)
            if finding.failure.is_allowed:
                report(finding, toolchain, arguments.keep)
            else:
                folder = folder or Path(tempfile.mkdtemp(prefix="libad-failures-"))
                report(finding, toolchain, folder)
    return failures


def summary(failures: list[Failure], what: str) -> str:
    kinds = Counter(failure.kind for failure in failures)
    return f"{len(failures)} {what}" + "".join(f"; {kind}: {n}" for kind, n in kinds.most_common())


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="libad-random-") as workspace:
        flags = [flag for option in FLAGS if vars(arguments)[option] for flag in FLAGS[option]]
        plugin = arguments.plugin.resolve()
        emulator = ("qemu-aarch64",) if arguments.aarch64 else ()
        toolchain = Toolchain(arguments.clang, plugin, tuple(flags), Path(workspace), emulator)
        outcomes = run(arguments, toolchain)
    failures = [outcome for outcome in outcomes if not outcome.is_allowed]
    print(f"{arguments.count} programs, {summary(failures, 'failed')}")
    if arguments.hostile:
        print(
            summary(
                [outcome for outcome in outcomes if outcome.is_allowed], "got an error, as they may"
            )
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
