"""The test suite's settings and general substitutions. lit provides `config` and `lit_config`."""

import os
import sys
from pathlib import Path
from shlex import quote

import lit.formats

if not hasattr(config, "plugin"):
    lit_config.fatal("name tests by their path in the build folder, such as build/test/core")

TESTS = Path(__file__).resolve().parent
TOOLS = Path(config.llvm_tools)

# lit does not quote %s and %t, so `rm -rf %t` would remove whatever precedes the space.
if " " in f"{TESTS}{Path(config.test_exec_root).resolve()}":
    lit_config.fatal("the tests need a source and a build folder without a space in their paths")

# Each executed test is built in these ways. The last two keep calls as calls, and replace the
# planner's choices by storing everything.
CHECKED_BUILDS = [
    "-O0",
    "-O2",
    "-O2 -fplugin-arg-ad-no-inline",
    "-O1 -fplugin-arg-ad-store-all",
]


def build_and_run(flags):
    return f"%clang_ad {flags} %s %{{flags}} -lm -o %t 2>&1 | not grep . && %t"


def fail_to_build(flags):
    """The errors must match the test's CHECK lines, and show neither a crash nor IR."""
    clean = "--implicit-check-not='{{Stack dump|PLEASE submit|%%[[:alnum:]_.]+ = }}'"
    return f"not %clang_ad {flags} %s %{{flags}} -c -o %t.o 2>&1 | FileCheck %s {clean}"


def quoted(path):
    return quote(str(path))


config.name = "ad"
config.test_format = lit.formats.ShTest()
config.test_source_root = str(TESTS)
config.suffixes = [".c", ".cpp", ".cu", ".ll", ".test"]
config.excludes = ["Inputs"]
config.environment["PATH"] = os.pathsep.join([str(TOOLS), config.environment["PATH"]])

can_time_out, _ = lit_config.maxIndividualTestTimeIsSupported  # needs psutil
if can_time_out:
    lit_config.maxIndividualTestTime = 600

# Substitutions are applied in order: each may use those after it, and precedes any whose name is a
# prefix of its own.
for part in "features", "mpi", "cuda", "python":
    lit_config.load_config(config, str(TESTS / f"lit.{part}.cfg.py"))
config.substitutions += [
    ("%check_error", " && ".join(map(fail_to_build, ["-O0", "-O2"]))),
    ("%check", " && ".join(map(build_and_run, CHECKED_BUILDS))),
    ("%{flags}", ""),
    ("%emit_scalar_ir", "%emit_ir -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops"),
    ("%emit_ir", "%clang_ad -S -emit-llvm %s -o -"),
    (
        "%clang_ad",
        "%clang -fplugin=%plugin -fplugin-arg-ad-verify "
        "-Wall -Wextra -Werror -I %root/test/include",
    ),
    ("%clang", quoted(TOOLS / "clang")),
    ("%flang", quoted(TOOLS / "flang")),
    ("%opt_ad", f"{quoted(TOOLS / 'opt')} -load-pass-plugin=%plugin"),
    ("%adrt", f"-L{quoted(Path(config.plugin).parent)} -ladrt"),
    ("%link_ad", "-flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin"),
    ("%plugin", quoted(config.plugin)),
    ("%python", quoted(sys.executable)),
    ("%root", quoted(TESTS.parent)),
]
