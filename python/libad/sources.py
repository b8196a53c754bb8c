"""Compiles a source file to bitcode, unless the cache has it.

Only a compilation tells which headers a file reads. So the cache has a manifest for each file and
its flags, with the digests of those headers, which names the bitcode.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from libad import toolchain
from libad.toolchain import PLUGIN, digest, digest_of_file

SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


@dataclass(frozen=True)
class Source:
    path: Path
    bitcode: Path
    reads: dict[str, str]  # the digest of each file

    def is_current(self) -> bool:
        return all(digest_of_file(path) == known for path, known in self.reads.items())

    @property
    def is_cxx(self) -> bool:
        return self.path.suffix in (".cpp", ".cc", ".cxx", ".C")


def prerequisites(rule: str) -> list[str]:
    """Of the one rule that clang writes for make."""
    words = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", " "))[1:]
    return [os.path.abspath(re.sub(r"\\([ #])", r"\1", w).replace("$$", "$")) for w in words]


def compile_source(path: Path, flags: tuple[str, ...]) -> Source:
    search = [os.environ.get(name) for name in SEARCH_VARIABLES]
    key = digest(toolchain.identity(), path, digest_of_file(path), flags, os.getcwd(), search)
    manifest = toolchain.cache_folder() / f"{key}.json"

    def source_of(reads: dict[str, str]) -> Source:
        return Source(path, manifest.with_name(digest(key, reads) + ".o"), reads)

    if manifest.exists():
        source = source_of(json.loads(manifest.read_text()))
        if source.is_current() and source.bitcode.exists():
            return source

    def make(listing: Path) -> None:
        bitcode, rule = listing.with_suffix(".o"), listing.with_suffix(".d")
        export = f"-fplugin-arg-ad-export={digest(path)[:8]}"
        outputs = ("-MD", "-MT", "all", "-MF", rule, "-o", bitcode)
        toolchain.run_clang(*flags, "-flto", f"-fplugin={PLUGIN}", export, "-c", path, *outputs)
        reads = {name: digest_of_file(name) for name in prerequisites(rule.read_text())}
        os.replace(bitcode, source_of(reads).bitcode)
        listing.write_text(json.dumps(reads))

    return source_of(json.loads(toolchain.store(manifest.name, make).read_text()))
