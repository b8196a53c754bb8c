#!/usr/bin/env python3
"""Tests the plugin on random C programs, against an interpreter that differentiates them."""

import argparse
import itertools
import os
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import harness
from builds import ROTATIONS, Build, Failure, Toolchain
from generator.builder import KINDS, Request
from generator.draw import draw
from harness import Case
from reduction import reduce

BATCH = 10  # programs in one file; they share their builds
FLAGS = {  # what an option adds to every build
    "parallel": ["-fopenmp"],
    "sanitize": ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
    "context": ["-DIN_CONTEXT"],
    "imprecise": ["-fplugin-arg-ad-collapse-all"],
}


@dataclass(frozen=True)
class Finding:
    cases: Sequence[Case]
    build: Build
    failure: Failure


@dataclass(frozen=True)
class Tester:
    toolchain: Toolchain
    request: Request
    all_builds: bool
    reduces: bool

    def test_batch(self, seeds: list[int]) -> list[Finding]:
        """At most one finding for each seed."""
        cases = [case for seed in seeds for case in draw(seed, self.request)]
        findings: list[Finding] = []
        for build in self.builds(seeds[0] // BATCH):
            if cases and (batch := self.attempt(cases, build)):
                programs = itertools.groupby(cases, key=lambda case: case[0].seed)
                alone = {seed: self.isolate(list(calls), build) for seed, calls in programs}
                findings += [finding for finding in alone.values() if finding] or [batch]
                cases = [case for case in cases if not alone[case[0].seed]]
        return findings

    def builds(self, batch: int) -> list[Build]:
        rotation = ROTATIONS[self.request.suite]
        if self.all_builds:
            return list(dict.fromkeys(itertools.chain.from_iterable(rotation)))
        return rotation[batch % len(rotation)]

    def attempt(self, cases: Sequence[Case], build: Build) -> Finding | None:
        failure = self.toolchain.test(cases, build)
        return Finding(cases, build, failure) if failure else None

    def isolate(self, calls: Sequence[Case], build: Build) -> Finding | None:
        """Tests one program by itself, and narrows a failure down to one call in one mode."""
        finding = self.attempt(calls, build)
        if not finding:
            return None
        builds = [replace(build, modes=(mode,)) for mode in build.modes]
        singly = (self.attempt([call], single) for call in calls for single in builds)
        finding = next(filter(None, singly), finding)
        return self.shrink(finding) if self.reduces else finding

    def shrink(self, finding: Finding) -> Finding:
        def still_fails(case: Case) -> bool:
            failure = self.toolchain.test([case], finding.build)
            return failure is not None and failure.resembles(finding.failure)

        return self.attempt([reduce(finding.cases[0], still_fails)], finding.build) or finding


def report(finding: Finding, toolchain: Toolchain, folder: Path) -> None:
    first, last = finding.cases[0][0].seed, finding.cases[-1][0].seed
    seeds = str(first) if first == last else f"{first}-{last}"
    source = folder.resolve() / f"seed-{seeds}.c"
    executable = str(source.with_suffix(""))
    compilation = [*toolchain.command(finding.build), str(source), "-lm", "-o", executable]
    command = f"{shlex.join(compilation)} && {shlex.quote(executable)}"
    folder.mkdir(parents=True, exist_ok=True)
    source.write_text(f"// {command}\n{harness.stand_alone(finding.cases, finding.build.modes)}")
    print(f"seed {seeds} ({finding.build}): {finding.failure.kind}: {finding.failure.headline()}")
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
    add("--imprecise", action="store_true", help="force the analyses to their least precision")
    add("--clang", default="clang-22", help="the compiler")
    arguments = parser.parse_args()
    if not arguments.plugin.is_file():
        parser.error(f"{arguments.plugin} does not exist")
    return arguments


def run(arguments: argparse.Namespace, toolchain: Toolchain) -> Counter[str]:
    """The number of failures of each kind."""
    toolchain.compile_driver()
    request = Request(arguments.order, arguments.kind, arguments.parallel)
    tester = Tester(toolchain, request, arguments.all_builds, arguments.reduce)
    folder: Path | None = arguments.keep
    kinds: Counter[str] = Counter()
    with ProcessPoolExecutor(arguments.jobs or len(os.sched_getaffinity(0))) as pool:
        results = pool.map(tester.test_batch, batches(arguments.first, arguments.count))
        for finding in itertools.chain.from_iterable(results):
            folder = folder or Path(tempfile.mkdtemp(prefix="libad-failures-"))
            report(finding, toolchain, folder)
            kinds[finding.failure.kind] += 1
    return kinds


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="libad-random-") as workspace:
        flags = [flag for option in FLAGS if vars(arguments)[option] for flag in FLAGS[option]]
        plugin = arguments.plugin.resolve()
        toolchain = Toolchain(arguments.clang, plugin, tuple(flags), Path(workspace))
        kinds = run(arguments, toolchain)
    details = "".join(f"; {kind}: {count}" for kind, count in kinds.most_common())
    print(f"{arguments.count} programs, {kinds.total()} failed{details}")
    return 1 if kinds else 0


if __name__ == "__main__":
    sys.exit(main())
