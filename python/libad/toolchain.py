"""Runs clang, and keeps what it makes in a cache.

A file of the cache is named by a digest of all that it depends on. It is made under another name
and then renamed, so processes that build at once need no lock.
"""

import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

PACKAGE = Path(__file__).parent
PLUGIN = PACKAGE / "plugin" / "libad.so"

Text = str | os.PathLike[str]


class CompileError(Exception):
    """A source, a prototype or a derivative was refused. The text is the compiler's."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def digest_of_file(path: Text) -> str:
    """Empty if there is no such file."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:32]
    except OSError:
        return ""


@functools.cache
def clang() -> str:
    version, built_with = (PACKAGE / "llvm.txt").read_text().splitlines()
    chosen = os.environ.get("LIBAD_CLANG")
    for name in [chosen] if chosen else [built_with, f"clang-{version}"]:
        if path := shutil.which(name):
            return path
    raise CompileError(
        f"libad needs clang {version} and its linker, and finds no {chosen or f'clang-{version}'}. "
        f"Install the packages clang-{version} and lld-{version}, or set LIBAD_CLANG to that clang."
    )


@functools.cache
def identity() -> str:
    """Of the compiler, the plugin and the processor. The plugin's file has a digest of its
    parts."""
    status = os.stat(clang())
    with open("/proc/cpuinfo") as lines:
        features = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    headers = sorted(PLUGIN.parent.glob("include/**/*.h"))
    files = [digest_of_file(path) for path in [PLUGIN, *headers]]
    return digest(status.st_size, status.st_mtime_ns, features, files)


def run_clang(*arguments: Text, source: str = "") -> str:
    """Returns its output. `source` is its standard input, which the argument `-` names."""
    result = subprocess.run(
        [clang(), "-Wno-unused-command-line-argument", *arguments],
        input=source,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode:
        raise CompileError(result.stderr.strip() or f"clang ended with status {result.returncode}")
    return result.stdout


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("LIBAD_CACHE") or Path(home, "libad", "models")).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def store(name: str, make: Callable[[Path], object]) -> Path:
    """`make` writes the path that it is given, and may use its folder."""
    path = cache_folder() / name
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        make(Path(folder, name))
        os.replace(Path(folder, name), path)
    return path


def cached(key: object, suffix: str, make: Callable[[Path], object]) -> Path:
    path = cache_folder() / (digest(identity(), key) + suffix)
    return path if path.exists() else store(path.name, make)
