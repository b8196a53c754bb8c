#include "ir/target.h"

#define CPU                                                                                        \
    .has_libc = true, .has_fast_heap = true, .has_shadow_map = true, .checks_late = true,          \
    .is_tuned = true, .has_cpu_assembly = true, .tape_cost = 1
#define LINUX CPU, .has_varargs = true, .masks_traps = true

const TargetInfo *target_info(Module module) {
    static const TargetInfo unsupported = {"", HOST_MACHINE, CPU, .is_unsupported = true};
    static const TargetInfo unnamed = {"", HOST_MACHINE, CPU};
    static const TargetInfo targets[] = {
        {"x86_64-", MACHINE_X86_64, LINUX, .has_x87 = true},
        {"aarch64-", MACHINE_AARCH64, LINUX},
        {"arm64-", MACHINE_AARCH64, LINUX},
        /* A GPU has little memory for each thread, and arithmetic to spare. */
        {"nvptx64-", HOST_MACHINE, .is_gpu = true, .tape_cost = 32},
        {"nvptx-", HOST_MACHINE, .is_gpu = true, .is_unsupported = true},
    };
    /* The runtime and the shadows' layout assume little-endian words and a `long` of 64 bits. The
     * runtime also makes Linux's system calls. */
    const char *triple = LLVMGetTarget(module);
    bool is_linux = strstr(triple, "-linux") && !strstr(triple, "x32") && !strstr(triple, "ilp32");
    for (unsigned i = 0; i < COUNT_OF(targets); i++)
        if (has_prefix(triple, targets[i].triple) && (is_linux || targets[i].is_gpu))
            return &targets[i];
    return *triple ? &unsupported : &unnamed;
}

bool has_glibc(Module module) { return strstr(LLVMGetTarget(module), "-linux-gnu") != NULL; }

unsigned vector_bytes(Value function) {
    const char *features = mark_of(function, "target-features");
    return strstr(features, "+avx512f") ? 64 : strstr(features, "+avx") ? 32 : 16;
}
