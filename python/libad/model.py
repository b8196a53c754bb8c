"""A model is a set of sources. Its own library holds its globals; each kernel is linked from the
same bitcode into another library, which refers to them (see plugin/exports in libad's sources)."""

import ctypes
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from libad import _native, toolchain
from libad.function import Function
from libad.kernels import Primal
from libad.prototypes import read_prototype
from libad.sources import Source, compile_source
from libad.toolchain import PLUGIN, CompileError, Text

DEFAULT_FLAGS = ("-O3", "-march=native", "-fno-math-errno", "-fPIC")
EXPORTS = "{ global: libad_*; ad.export.*; local: *; };"


class Model:
    """What `build` returns. `library` is the `ctypes.CDLL` of its functions and globals."""

    def __init__(self, sources: Sequence[Source], flags: Sequence[str], libraries: list[str]):
        self._sources, self._flags, self._libraries = sources, flags, libraries
        self._link_flags: list[Text] = [
            *flags,
            *("-flto", "-fuse-ld=lld", "-shared", "-Xlinker", f"--load-pass-plugin={PLUGIN}"),
            *(source.bitcode for source in sources),
            *(f"-l{name}" for name in [*libraries, "m"]),
            *(["-lstdc++"] if any(source.is_cxx for source in sources) else []),
        ]
        # A flag may name an archive or an object, which becomes part of the library.
        named = [toolchain.digest_of_file(flag) for flag in flags]
        self.key = toolchain.digest(self._link_flags, named)
        self._path = toolchain.cached(self.key, ".so", self._link_own)
        self.library = load(self._path)
        self.has_state = hasattr(self.library, "__ad_has_state")
        self.has_threads = any(flag.startswith("-fopenmp") for flag in flags)
        self.lock = LOCKS.setdefault(self.key, _native.new_lock())

    def __reduce__(self) -> tuple[type["Model"], tuple[object, ...]]:
        return Model, (self._sources, self._flags, self._libraries)

    def _link_own(self, path: Path) -> None:
        toolchain.run_clang(*self._link_flags, "-Wl,--no-undefined,-Bsymbolic", "-o", path)

    def function(
        self, prototype: str, *, inout: Iterable[str] = (), budget: int | None = None
    ) -> Function:
        """The C function of that prototype, whose pointers are written as arrays with extents.

        `inout` names the arrays that it both reads and writes. `budget` is the most bytes for the
        tape of a gradient.
        """
        if budget is not None and (not isinstance(budget, int) or budget < 0):
            raise ValueError(f"the budget must be a number of bytes, not {budget!r}")
        names = [inout] if isinstance(inout, str) else list(inout)
        signature = read_prototype(prototype, names, self._sources, self._flags)
        return Function(Primal.of(self, signature, budget))

    def link_kernel(self, source: str) -> ctypes.CDLL:
        # It must be able to inline the model, and needs none of its headers.
        shared = ("-m", "-O", "-g", "-fPIC", "-fno-math-errno", "-fplugin-arg-ad-", "-fopenmp")
        flags = [flag for flag in self._flags if flag.startswith(shared) and flag != "-mllvm"]

        def make(path: Path) -> None:
            bitcode, exports = path.with_suffix(".o"), path.with_suffix(".map")
            exports.write_text(EXPORTS)
            compile_flags = (*flags, "-flto", f"-fplugin={PLUGIN}", "-w", "-c", "-xc", "-")
            toolchain.run_clang(*compile_flags, "-o", bitcode, source=source)
            script = ("-Xlinker", f"--version-script={exports}", "-Wl,--no-as-needed")
            toolchain.run_clang(*self._link_flags, bitcode, *script, self._path, "-o", path)

        return load(toolchain.cached((self._path, source), ".so", make))


# Equal models are one library, with one set of globals.
LOCKS: dict[str, int] = {}


def load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(os.fspath(path))
    except OSError as error:
        raise CompileError(f"{error}; add the library to `libraries`, or its folder") from None


def as_words(name: str, words: Iterable[Text]) -> list[str]:
    if isinstance(words, str):
        raise TypeError(f"`{name}` takes a list of strings, not the string {words!r}")
    return [os.fspath(word) for word in words]


def build(*sources: Text, flags: Iterable[Text] = (), libraries: Iterable[str] = ()) -> Model:
    """Compiles C or C++ files into one model. `flags` go to the compiler and to the linker."""
    if not sources:
        raise TypeError("build needs at least one source file")
    all_flags = (*DEFAULT_FLAGS, *as_words("flags", flags))
    paths = [Path(source).absolute() for source in sources]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = list(pool.map(lambda path: compile_source(path, all_flags), paths))
    return Model(compiled, all_flags, as_words("libraries", libraries))
