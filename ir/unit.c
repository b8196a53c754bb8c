#include "ir/unit.h"

#include "ir/compat.h"

Unit unit_open(Arena *arena, Module module) {
    Context context = LLVMGetModuleContext(module);
    return (Unit){arena,
                  module,
                  context,
                  LLVMCreateBuilderInContext(context),
                  target_info(module),
                  .started = clock()};
}

void unit_close(Unit *unit) { LLVMDisposeBuilder(unit->builder); }

void run_passes(Value function, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPassesOnFunction(function, pipeline, NULL, options));
    LLVMDisposePassBuilderOptions(options);
}
