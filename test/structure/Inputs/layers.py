"""Fails if a source file includes a header of a layer that comes after its own."""

import re
import sys
from pathlib import Path

# A layer is a folder, with those of its subfolders that are not listed.
LAYERS = [
    "runtime",
    "ir",
    "rules",
    "typeanalysis",
    "activity",
    "plugin/session",
    "plugin/prepare",
    "plugin/generate",
    "plugin/expand",
    "plugin/tune",
    "plugin",
    "plugin/frontend",
]


def rank(path):
    """-1 for a header that is named without its folder."""
    around = [layer for layer in LAYERS if path.startswith(f"{layer}/")]
    return LAYERS.index(max(around, key=len)) if around else -1


root = Path(sys.argv[1])
sources = {
    str(source.relative_to(root))
    for layer in LAYERS
    for source in (root / layer).rglob("*")
    if source.suffix in (".c", ".cpp", ".cu", ".h", ".inc")
}
faults = [
    f"{source} includes {header}"
    for source in sorted(sources)
    for header in re.findall(r'#include "([^"]+)"', (root / source).read_text())
    if rank(header) > rank(source)
]
sys.exit("\n".join(faults) or 0)
