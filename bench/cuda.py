#!/usr/bin/env python3
"""Lists what ptxas reports for each kernel of cuda/kernels.h and its derivatives, which takes no
GPU. With --time, also times them on one. docs/cuda.md explains the columns."""

import os
import re
import tempfile
from pathlib import Path

from common.commands import Command, execute, exit_after, run
from common.options import argument_parser
from common.table import Table
from common.toolchain import BENCH, libad

KERNELS = ["elementwise", "stencil", "product", "reduction", "nbody"]
VARIANTS = {
    "plain": "plain",
    "tangent": "tangent",
    "adjoint": "adjoint",
    "host tangent": "plain__ad_tangent",
    "host adjoint": "plain__ad_adjoint",
}
TOOLKIT = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
REPORTED = {
    "registers": r"Used (\d+) registers",
    "spill bytes": r"(\d+) bytes spill stores",
    "local bytes": r"(\d+) bytes stack frame",
    "shared bytes": r"(\d+) bytes smem",
}


def section(text: str, start: str, end: str) -> str:
    return text.split(start, 1)[1].split(end, 1)[0]


def figures(kernel: str, ptx: str, report: str) -> dict[str, float]:
    own = section(report, f"Compiling entry function '{kernel}'", "Compiling entry")
    row = {
        column: float(found[1]) if (found := re.search(pattern, own)) else 0
        for column, pattern in REPORTED.items()
    }
    code = section(ptx, f".entry {kernel}(", "End function")
    row["atomics"] = len(re.findall(r"\s(?:atom|red)\.", code))
    row["mallocs"] = code.count("malloc")
    return row


def print_resources(compiler: Command, processor: str, folder: str) -> None:
    ptx = Path(folder, "kernels.ptx")
    run([*compiler, "-xcuda", "--cuda-device-only", "-S", BENCH / "cuda/launched.h", "-o", ptx])
    ptxas = TOOLKIT / "bin/ptxas"
    report = execute([ptxas, "-v", f"-arch={processor}", ptx, "-o", os.devnull]).stderr
    table = Table(processor, [*REPORTED, "atomics", "mallocs"], label_width=26)
    for kernel in KERNELS:
        for variant, suffix in VARIANTS.items():
            table.add(f"{kernel} {variant}", figures(f"{kernel}_{suffix}", ptx.read_text(), report))


def print_times(compiler: Command, folder: str) -> None:
    program = Path(folder, "time")
    libraries = [f"-L{TOOLKIT}/lib64", f"-Wl,-rpath,{TOOLKIT}/lib64", "-lcudart", "-lstdc++", "-lm"]
    run([*compiler, BENCH / "cuda/time.cu", *libraries, "-o", program])
    print(run([program]), end="")


def main() -> int:
    parser = argument_parser(__doc__, rounds=1)
    parser.add_argument("--arch", default="sm_90", help="the GPU to compile for")
    parser.add_argument("--time", action="store_true", help="run on this machine's GPU")
    options = parser.parse_args()
    compiler = [*libad(options.plugin), "-O3", f"--cuda-gpu-arch={options.arch}"]
    compiler += [f"--cuda-path={TOOLKIT}", "-Wno-unknown-cuda-version"]
    with tempfile.TemporaryDirectory() as folder:
        print_resources(compiler, options.arch, folder)
        if options.time:
            print_times(compiler, folder)
    return 0


if __name__ == "__main__":
    exit_after(main)
