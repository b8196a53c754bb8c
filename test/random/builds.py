"""Compiles and runs programs, and names the way in which that fails."""

import itertools
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import harness

COMPILE_SECONDS, RUN_SECONDS = 300, 20
WRONG_NUMBERS, STOPPED = 3, 4  # the driver's exit statuses
COMPILER_CRASH = re.compile("Stack dump|error in backend|frontend command failed|Assertion")
NOTABLE_LINE = re.compile("error|ERROR|Assertion")
ERROR, LOCATED_ERROR = re.compile(r"\berror: "), re.compile(r"\.c:\d+(:\d+)?: error: ")
LOCATED_REFUSAL, LOCATED_STOP = "located refusal", "located stop"  # compiling, and running


@dataclass(frozen=True)
class Build:
    level: str
    options: tuple[str, ...]
    modes: tuple[str, ...]
    target: tuple[str, ...] = ()  # flags for the processor and its arithmetic

    def flags(self) -> list[str]:
        return [self.level, *self.target, *(f"-fplugin-arg-ad-{option}" for option in self.options)]

    def __str__(self) -> str:
        return " ".join([*self.modes, self.level, *self.target, *self.options])


BOTH_MODES = ("forward", "reverse")
FIRST_ORDER = [
    [Build(level, first, BOTH_MODES), Build(other, options, (mode,))]
    for first, options, mode in [
        ((), ("no-inline",), "split"),
        (("no-inline",), (), "reverse"),
        ((), ("store-all", "no-inline"), "reverse"),
        (("no-inline",), ("outline-all",), "split"),
        (("outline-all",), ("store-all",), "reverse"),
    ]
    for level, other in [("-O3", "-O0"), ("-O0", "-O3")]
]

# Levels and options. Their number is odd, so that each meets each of the four mixes.
SETTINGS = [
    ("-O0", ()),
    ("-O1", ()),
    ("-O0", ("no-inline",)),
    ("-O2", ()),
    ("-O0", ("store-all",)),
    ("-O1", ("no-inline", "outline-all")),
    ("-O0", ("store-all", "no-inline")),
]
WIDE_MODES = ("wide_forward", "wide_reverse", "wide_split")
JACOBIAN_MODES = ("jacobian_forward", "jacobian_backward")
SPARSE_MODES = ("sparse_jacobian", "sparse_hessian")
UNTUNED = ("store-all", "outline-all")  # options that leave no nest to be tuned
MIXES = [f"{outer}_over_{inner}" for outer in BOTH_MODES for inner in BOTH_MODES]

# For each suite, the builds of successive batches.
ROTATIONS = {
    "plain": [[Build(level, (), ("plain",)) for level in ("-O0", "-O3")]],
    "first": FIRST_ORDER,
    "width": [[Build(*setting, WIDE_MODES)] for setting in SETTINGS],
    "budget": [
        [Build(level, ("rerun-all", *options), (mode,))]
        for (level, options), mode in zip(SETTINGS * 2, ["budget", "wide_budget"] * 7, strict=True)
    ],
    "jacobian": [[Build(*setting, JACOBIAN_MODES)] for setting in SETTINGS],
    "sparse": [[Build(*setting, SPARSE_MODES)] for setting in SETTINGS],
    "second": [
        [Build(*setting, (mix,))]
        for setting, mix in zip(SETTINGS * len(MIXES), MIXES * len(SETTINGS), strict=True)
    ],
}


def targets(is_emulated: bool) -> list[tuple[str, ...]]:
    """Those that can run here. Their number is odd, so that each meets each mode."""
    plain_math = "-fno-math-errno"
    if is_emulated:
        sve = "-march=armv8.2-a+sve"
        return [(sve, plain_math), (plain_math,), (), ("-mcpu=neoverse-v2",), (sve,)]
    features = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = ("-mavx2", "-mfma") if {"avx2", "fma"} <= features else ()
    native = "-march=native"
    return [(native, plain_math), (*avx2, plain_math), (), (native,), avx2]


def tuned(rotation: Sequence[Sequence[Build]], is_emulated: bool) -> list[list[Build]]:
    """The same modes for large programs, for each target and with nothing that stops tuning."""
    settings = itertools.cycle(itertools.product(["-O3", "-O2"], targets(is_emulated)))

    def retargeted(build: Build) -> Build:
        level, target = next(settings)
        options = tuple(option for option in build.options if option not in UNTUNED)
        return replace(build, level=level, options=options, target=target)

    return [list(map(retargeted, builds)) for builds in rotation]


@dataclass(frozen=True)
class Failure:
    kind: str
    output: str

    @property
    def is_allowed(self) -> bool:
        """A hostile program may get an error of libad's in the place of its derivative."""
        return self.kind in (LOCATED_REFUSAL, LOCATED_STOP)

    def headline(self) -> str:
        lines = self.output.strip().splitlines() or [""]
        line = next(filter(NOTABLE_LINE.search, lines), lines[0])
        return re.sub(r"(seed \d+ stops: )?\S*\.c:\d+(:\d+)?: ", "", line)

    def stop_of(self, seed: int) -> "Failure | None":
        """The first error that the driver has printed for this seed."""
        found = re.search(rf"^seed {seed} stops: (.*)", self.output, re.MULTILINE)
        return Failure(self.kind, found[1]) if found else None

    def resembles(self, other: "Failure") -> bool:
        """Whether both probably have one cause: their messages differ only in numbers."""
        mine, theirs = (re.sub(r"0x\w+|\d+", "", f.headline()) for f in (self, other))
        return self.kind == other.kind and (self.kind == "wrong numbers" or mine == theirs)


@dataclass(frozen=True)
class Toolchain:
    clang: str
    plugin: Path
    flags: tuple[str, ...]  # for every build
    workspace: Path
    emulator: tuple[str, ...] = ()  # the command that runs a program for another machine

    def command(self, build: Build) -> list[str]:
        flags = ["-w", "-fverify-intermediate-code", "-fplugin-arg-ad-verify"]
        flags += [*build.flags(), *self.flags]
        return [self.clang, f"-fplugin={self.plugin}", *flags]

    def compile_driver(self) -> None:
        output = ["-c", str(harness.DRIVER), "-o", str(self.workspace / "driver.o")]
        subprocess.run([*self.command(Build("-O1", (), ())), *output], check=True)

    def test(self, cases: Sequence[harness.Case], build: Build) -> Failure | None:
        with tempfile.TemporaryDirectory(dir=self.workspace) as folder:
            source, executable = Path(folder, "program.c"), Path(folder, "program")
            source.write_text(harness.source(cases, build.modes))
            files = [str(source), str(self.workspace / "driver.o"), "-lm", "-o", str(executable)]
            command = [*self.command(build), "-fno-crash-diagnostics", *files]
            failure = compile_program(command, cases[0][0].is_hostile)
            return failure or run_program([*self.emulator, str(executable)])


def execute(command: list[str], seconds: int) -> tuple[int | None, str]:
    """The exit status, or None after a timeout, and the output."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        return None, f"no end after {seconds} s"
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def is_located(output: str) -> bool:
    """Whether there are errors, and each has a line and a way out, as only libad's do."""
    counts = len(ERROR.findall(output)), len(LOCATED_ERROR.findall(output)), output.count("way out")
    return 0 < counts[0] <= min(counts[1:]) and "internal error" not in output


def compile_program(command: list[str], may_refuse: bool) -> Failure | None:
    status, output = execute(command, COMPILE_SECONDS)
    if status == 0:
        return None
    if status is None:
        return Failure("compiler hang", output)
    if status != 1 or COMPILER_CRASH.search(output):
        return Failure("compiler crash", output)
    if may_refuse and is_located(output):
        return Failure(LOCATED_REFUSAL, output)
    return Failure("link error" if "linker command failed" in output else "refusal", output)


def run_program(command: list[str]) -> Failure | None:
    status, output = execute(command, RUN_SECONDS)
    if status == 0:
        return None
    if status is None:
        return Failure("program hang", output)
    if status == WRONG_NUMBERS:
        return Failure("wrong numbers", output)
    if status == STOPPED and is_located(output):
        return Failure(LOCATED_STOP, output)
    if status > 0 or status == -signal.SIGABRT:
        return Failure("run-time error", output)
    return Failure("program crash", f"{signal.Signals(-status).name}\n{output}")
