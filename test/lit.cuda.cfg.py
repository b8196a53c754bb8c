"""The features and substitutions for CUDA.

A build leaves %t, which runs in emulation, and %t.gpu, which links the real libraries.
"""

from pathlib import Path
from shlex import quote

NN_EMULATED = Path(config.cuda_emulator).with_name("libad-nn-emulated.a")
NN_PARTS = Path(config.plugin).parent / "runtime/nn/cuda/libadrt-cuda-parts.a"

LINK_FOR_GPU = "%clang %t.o %{flags} %cuda_libraries %{cuda_libraries} -o %t.gpu"
BUILD = [
    "%clang_cuda --cuda-gpu-arch=sm_90 %s %{flags} -c -o %t.o",
    "%clang_cuda --cuda-device-only -S -emit-llvm %s %{flags} -o %t.device.ll",
    "%python %root/test/cuda/emulate.py %t.device.ll %t.host.ll",
    "%clang -w -fPIC -c %t.host.ll -o %t.device.o",
    LINK_FOR_GPU,
    "%clang %t.o %t.device.o %{flags} %cuda_emulator -o %t",
]
BUILD_C = [
    "%clang_ad %cuda_headers -O2 %s %{flags} -c -o %t.o",
    LINK_FOR_GPU,
    "%clang %t.o %{flags} %cuda_emulator -o %t",
]
BUILD_NN = [
    "%clang_ad -O2 %s %{flags} -c -o %t.o",
    "%clang %t.o %adrt -lm -o %t.gpu",
    "%clang %t.o %emulated_adrt -o %t",
]


def features():
    include = Path(config.cuda_root, "include")
    headers = {"cuda": "cuda_runtime_api.h", "cublas": "cublas_v2.h", "cudnn": "cudnn.h"}
    found = {name for name, header in headers.items() if (include / header).exists()}
    if NN_EMULATED.exists():
        found.add("adrt-cuda")
    return found | ({"gpu"} if found and Path("/dev/nvidia0").exists() else set())


def build_and_run(build, prefix=""):
    programs = ["%t", "%t.gpu"] if "gpu" in config.available_features else ["%t"]
    return " && ".join([build, *(prefix + program for program in programs)])


root = quote(config.cuda_root)
device = f"--cuda-path={root} -Wno-unknown-cuda-version --cuda-gpu-arch=sm_80"
device += f" -isystem {root}/include/cccl"
nn_entry = f"-rdynamic -Wl,--whole-archive {quote(str(NN_EMULATED))} -Wl,--no-whole-archive"

config.available_features |= features()
config.substitutions += [
    ("%check_cuda_nn", build_and_run("%build_cuda_nn", "env EMULATOR_ALLOW_LEAKS=1 ")),
    ("%build_cuda_nn", " && ".join(BUILD_NN)),
    ("%emulated_adrt", f"{nn_entry} {quote(str(NN_PARTS))} %adrt %cuda_emulator"),
    ("%check_cuda_c", build_and_run("%build_cuda_c")),
    ("%check_cuda", build_and_run("%build_cuda")),
    ("%build_cuda_c", " && ".join(BUILD_C)),
    ("%build_cuda", " && ".join(BUILD)),
    ("%clang_cuda", f"%clang_ad -O2 {device}"),
    ("%ptxas", f"{root}/bin/ptxas"),
    ("%cuda_headers", f"-isystem {root}/include"),
    ("%cuda_libraries", f"-L{root}/lib64 -Wl,-rpath,{root}/lib64 -lcudart -lstdc++ -lm"),
    ("%cuda_emulator", f"{quote(config.cuda_emulator)} -lstdc++ -lm"),
    ("%{cuda_libraries}", ""),
]
