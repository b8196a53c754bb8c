"""The libraries, tools and processor extensions that a test can ask for with REQUIRES."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path


def links(source, *flags):
    command = [Path(config.llvm_tools, "clang"), "-xc", "-", "-o", os.devnull, *flags]
    return subprocess.run(command, input=source.encode(), capture_output=True).returncode == 0


def optional_features():
    empty = "int main(void) {}"
    cpu = Path("/proc/cpuinfo").read_text().split()
    found = {
        "nlopt": links(f"#include <nlopt.h>\n{empty}", "-lnlopt"),
        "gsl": links(f"#include <gsl/gsl_vector.h>\n{empty}", "-lgsl", "-lgslcblas", "-lm"),
        "sundials": links(f"#include <cvode/cvode.h>\n{empty}", "-lsundials_cvode"),
        "ipopt": links(f"#include <coin/IpStdCInterface.h>\n{empty}", "-lipopt"),
        "fftw": links(f"#include <fftw3.h>\n{empty}", "-lfftw3", "-lfftw3f"),
        "suitesparse": links(
            f"#include <suitesparse/klu.h>\n{empty}", "-lklu", "-lumfpack", "-lcholmod"
        ),
        "eigen": Path("/usr/include/eigen3/Eigen/Core").exists(),
        "gcc": all(map(shutil.which, ["gcc", "g++"])),
        "scipy": importlib.util.find_spec("scipy") is not None,
        "openmp": links(f"#include <omp.h>\n{empty}", "-fopenmp"),
        "flang": Path(config.plugin).with_name("include").joinpath("ad.mod").exists(),
        "adrt": Path(config.plugin).with_name("libadrt.so").exists(),
        "fashion-mnist": Path("/usr/share/datasets/fashion-mnist").exists()
        and links(f"#include <zlib.h>\n{empty}", "-lz"),
        "asan": links(empty, "-fsanitize=address"),
        "tsan": links(empty, "-fsanitize=thread"),
        "ubsan": links(empty, "-fsanitize=undefined"),
        **{extension: extension in cpu for extension in ("avx", "avx2", "avx512f", "fma")},
    }
    return {name for name, present in found.items() if present}


def machine_features():
    """The host's name, and `runtime-NAME` for each machine that the plugin has been built for."""
    return {config.machines[0], *(f"runtime-{machine}" for machine in config.machines)}


config.available_features |= optional_features() | machine_features()
