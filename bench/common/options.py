"""The options that the benchmarks share."""

import argparse
import os
from collections.abc import Collection
from pathlib import Path

from .toolchain import BENCH


def plugin_file(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"{path} does not exist; scripts/build makes the plugin")
    return path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def argument_parser(
    description: str | None, rounds: int, seconds: float | None = None
) -> argparse.ArgumentParser:
    """Has --plugin and --rounds, and --seconds if that is given a default."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    plugin = BENCH.parent / os.environ.get("AD_BUILD", "build") / "libad.so"
    add("--plugin", type=plugin_file, default=str(plugin), help="libad.so to use")
    add("--rounds", type=positive, default=rounds, help="repetitions, of which the best counts")
    if seconds is not None:
        add("--seconds", type=float, default=seconds, help="of timing in each round")
    return parser


def add_names(
    parser: argparse.ArgumentParser, kind: str, names: Collection[str], default: str | None = None
) -> None:
    """Takes any number of the names, as the plural of `kind`. Without any, that has them all; or
    none, if `default` says what the caller takes then."""
    listed = ", ".join(names)

    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"no {kind} named {name}; choose from {listed}")
        return name

    text = f"{default or 'all'} by default, of: {listed}"
    unnamed = [] if default else list(names)
    parser.add_argument(f"{kind}s", nargs="*", type=known, default=unnamed, help=text)
