"""The networks of nn/networks.h, and the program that times one."""

import os
from dataclasses import dataclass
from pathlib import Path

from common.commands import Command, run
from common.figures import Figures, parse_figures
from common.toolchain import BENCH, FLAGS, libad

ACTIVATIONS = ["identity", "relu", "gelu", "tanh"]


@dataclass(frozen=True)
class Model:
    network: str
    batch: int
    width: int = 0
    depth: int = 0
    side: int = 0
    activation: str = "identity"

    def arguments(self) -> list[str]:
        sizes = self.batch, self.width, self.depth, self.side, ACTIVATIONS.index(self.activation)
        return [str(size) for size in sizes]


def standard_models() -> dict[str, Model]:
    models = {"mlp": Model("mlp", 128, 32, side=28)}
    for act in "relu", "gelu", "tanh":
        models[f"mlp7_bn_{act}"] = Model("mlp_bn", 256, 256, 7, activation=act)
    for act in "identity", "relu", "gelu":
        for n in 16, 128, 512:
            models[f"dense_{n}_{act}"] = Model("dense", 128, n, activation=act)
        for n in 2, 4, 32, 64:
            models[f"conv_{n}_{act}"] = Model("conv", 128, n, side=64, activation=act)
    models |= {f"lenet_{batch}": Model("lenet", batch) for batch in (32, 64, 128)}
    models |= {f"vgg16_{batch}": Model("vgg", batch, 64, 16) for batch in (32, 64, 128)}
    return models | {"vit_tiny_4": Model("vit", 4, 192, 12, 256)}


STANDARD = standard_models()
MODELS = {
    **STANDARD,
    **{f"vgg{depth}_32": Model("vgg", 32, 64, depth) for depth in (11, 13, 19)},
    "vit_small_4": Model("vit", 4, 384, 12, 256),
    "vit_base_4": Model("vit", 4, 768, 12, 256),
}


def build_command(plugin: Path, network: str, program: Path) -> Command:
    source = BENCH / "nn/main.c"
    libraries = [f"-L{plugin.parent}", "-ladrt", "-lm"]
    return [*libad(plugin), *FLAGS, f"-DNETWORK={network}", source, *libraries, "-o", program]


def on_cores(threads: int) -> Command:
    """What precedes a command that is to use this many cores."""
    cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0))[:threads])
    return ["taskset", "--cpu-list", cores, "env", f"OMP_NUM_THREADS={threads}"]


class Programs:
    """Builds each network's program when it is first run."""

    def __init__(self, plugin: Path, folder: Path) -> None:
        self.plugin = plugin
        self.folder = folder
        self.gradient = folder / "gradient"  # of the last run, as raw floats

    def run(self, model: Model, threads: int, seconds: float) -> Figures:
        program = self.folder / model.network
        if not program.exists():
            run(build_command(self.plugin, model.network, program))
        arguments = [*model.arguments(), str(seconds)]
        return parse_figures(run([*on_cores(threads), program, *arguments, self.gradient]))
