#include "ir/unit.h"

#include "ir/compat.h"

Unit unit_open(Arena *arena, Module module) {
    Context context = LLVMGetModuleContext(module);
    return (Unit){arena, module, context, LLVMCreateBuilderInContext(context), .started = clock()};
}

void unit_close(Unit *unit) { LLVMDisposeBuilder(unit->builder); }

/* IR that names no target is compiled for the host. */
bool is_supported_target(Module module) {
    static const char *const machines[] = {"x86_64-", "aarch64-", "arm64-", "nvptx64-"};
    static const char *const other_abis[] = {"windows", "uefi", "x32", "ilp32"};
    const char *triple = LLVMGetTarget(module);
    bool is_supported = !*triple;
    for (unsigned i = 0; i < COUNT_OF(machines); i++)
        is_supported |= has_prefix(triple, machines[i]);
    for (unsigned i = 0; i < COUNT_OF(other_abis); i++)
        is_supported &= !strstr(triple, other_abis[i]);
    return is_supported;
}

bool runs_on_host(Module module) { return !has_prefix(LLVMGetTarget(module), "nvptx"); }

void run_passes(Value function, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPassesOnFunction(function, pipeline, NULL, options));
    LLVMDisposePassBuilderOptions(options);
}
