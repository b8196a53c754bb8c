"""The features and substitutions for Open MPI and MPICH."""

import shutil
import subprocess

PACKAGES = {"openmpi": "ompi-c", "mpich": "mpich"}
# Ranks are local, talk through shared memory, and may outnumber the cores.
LAUNCHERS = {
    "openmpi": "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1"
    " --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1",
    "mpich": "env UCX_TLS=self,sm mpirun.mpich -launcher fork -hosts localhost",
}
# The flags and the number of ranks of each build. MPICH's ranks spin while they wait.
BUILDS = {"openmpi": [("-O0 -fplugin-arg-ad-no-inline", 3), ("-O2", 4)], "mpich": [("-O1", 2)]}


def flags_of(name, *kinds):
    """Empty if the library is not installed."""
    if not (shutil.which("pkg-config") and shutil.which(f"mpirun.{name}")):
        return ""
    command = ["pkg-config", *kinds, PACKAGES[name]]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def check(name):
    """`lit --param repeats=1000` takes each derivative that often."""
    repeats = lit_config.params.get("repeats", "3")
    return " && ".join(
        f"%clang_ad {flags} %s %{{flags}} %{name}_flags -lm -o %t 2>&1 | not grep . && "
        f"%{name}_run -n {ranks} %t {repeats}"
        for flags, ranks in BUILDS[name]
    )


for name in PACKAGES:
    flags = flags_of(name, "--cflags", "--libs")
    if flags:
        config.available_features.add(name)
    config.substitutions += [
        (f"%check_{name}", check(name)),
        (f"%{name}_run", LAUNCHERS[name]),
        (f"%{name}_flags", flags),
        (f"%{name}_cflags", flags_of(name, "--cflags")),
    ]
