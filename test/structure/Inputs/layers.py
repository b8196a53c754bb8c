"""Fails if a source file includes a header of a later folder, or calls a function of one."""

import os
import re
import sys
from pathlib import Path

# Every folder of sources, each after those that it may use.
LAYERS = [
    "runtime/include/ad",
    "runtime/include/enzyme",
    "runtime/include",
    "runtime",
    "runtime/contraction",
    "runtime/contexts",
    "runtime/threads",
    "runtime/budget",
    "runtime/device",
    "runtime/cuda",
    "runtime/models",
    "runtime/fortran",
    "runtime/sparse",
    "runtime/solve",
    "runtime/blas",
    "runtime/eigen",
    "runtime/fftw",
    "runtime/suitesparse",
    "runtime/mpi",
    "runtime/cublas",
    "runtime/cudnn",
    "runtime/nn",
    "runtime/nn/host",
    "runtime/nn/cuda",
    "ir",
    "rules",
    "typeanalysis",
    "access",
    "activity",
    "plugin/session",
    "plugin/prepare",
    "plugin/generate",
    "plugin/reverse",
    "plugin/expand",
    "plugin/tune",
    "plugin",
    "plugin/frontend",
    # The features come last, so nothing above knows them. Only plugin/features.c has their names.
    "plugin/budget",
    "plugin/contexts",
    "plugin/openmp",
    "plugin/mpi",
    "plugin/cuda",
    "plugin/handles",
    "plugin/exports",
    "plugin/fortran",
]
SUFFIXES = (".c", ".cpp", ".cu", ".h", ".inc")

root = Path(sys.argv[1])
texts = {
    source.relative_to(root): source.read_text()
    for top in {layer.split("/")[0] for layer in LAYERS}
    for source in sorted((root / top).rglob("*"))
    if source.suffix in SUFFIXES
}
if unlisted := {str(source.parent) for source in texts} - set(LAYERS):
    sys.exit(f"add to the layers: {' '.join(unlisted)}")


def rank(source):
    return LAYERS.index(str(source.parent))


def included(source):
    """Headers that the build writes are in no layer."""
    for name in re.findall(r'#include "([^"]+)"', texts[source]):
        beside = Path(os.path.normpath(source.parent / name))
        yield from [header for header in (beside, Path(name)) if header in texts][:1]


def code(source):
    return re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", texts[source], flags=re.DOTALL)


def defined(source):
    """The functions, each with whether it is static."""
    found = re.findall(r"^(?=\w)([^\n;{}=]*?)\b(\w+)\([^;{}]*\) \{", code(source), re.MULTILINE)
    hooks = re.findall(r"each_hook \((\w+)", code(source))
    functions = {name: "static" in words for words, name in found if name != "__attribute__"}
    return functions | dict.fromkeys(hooks, True)


# The runtime is linked into the user's program, and the plugin's C into clang.
compiled = [path for path in texts if path.parts[0] != "runtime" and path.suffix in (".c", ".h")]
home = {name: path for path in compiled for name, is_own in defined(path).items() if not is_own}
faults = [
    f"{source} includes {header}"
    for source in texts
    for header in included(source)
    if rank(header) > rank(source)
] + [
    f"{source} uses {name} of {home[name]}"
    for source in compiled
    for name in set(re.findall(r"(?<![\w.>*])\*?(\w+)\(", code(source))) - set(defined(source))
    if name in home and rank(home[name]) > rank(source)
]
sys.exit("\n".join(faults) or 0)
