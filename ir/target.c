#include "ir/target.h"

#define CPU                                                                                        \
    .has_libc = true, .has_fast_heap = true, .has_shadow_map = true, .checks_late = true,          \
    .is_tuned = true, .has_cpu_assembly = true, .tape_cost = 1

/* The runtime is compiled for the machine that the plugin runs on. */
#if defined(__x86_64__)
enum { RUNTIME_IS_X86 = true };
#else
enum { RUNTIME_IS_X86 = false };
#endif

const TargetInfo *target_info(Module module) {
    static const TargetInfo unsupported = {"", CPU, .is_unsupported = true}, unnamed = {"", CPU};
    static const TargetInfo targets[] = {
        {"x86_64-", CPU, .has_sysv_varargs = true, .masks_traps = RUNTIME_IS_X86, .has_x87 = true},
        {"aarch64-", CPU, .masks_traps = !RUNTIME_IS_X86},
        {"arm64-", CPU},
        /* A GPU has little memory for each thread, and arithmetic to spare. */
        {"nvptx64-", .is_gpu = true, .tape_cost = 32},
        {"nvptx-", .is_gpu = true, .is_unsupported = true},
    };
    /* The runtime and the shadows' layout assume little-endian words and a `long` of 64 bits. */
    static const char *const other_abis[] = {"windows", "uefi", "x32", "ilp32"};
    const char *triple = LLVMGetTarget(module);
    for (unsigned i = 0; i < COUNT_OF(other_abis); i++)
        if (strstr(triple, other_abis[i]))
            return &unsupported;
    for (unsigned i = 0; i < COUNT_OF(targets); i++)
        if (has_prefix(triple, targets[i].triple))
            return &targets[i];
    return *triple ? &unsupported : &unnamed;
}

unsigned vector_bytes(Value function) {
    const char *features = mark_of(function, "target-features");
    return strstr(features, "+avx512f") ? 64 : strstr(features, "+avx") ? 32 : 16;
}
