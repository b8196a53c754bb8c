/* Finds the globals in which the front end, or a run before the link, has left something. */
#ifndef AD_PLUGIN_SESSION_GLOBALS_H
#define AD_PLUGIN_SESSION_GLOBALS_H

#include "ir/ir.h"

/* The first from `global` on whose name has that prefix, or null. */
static inline Value global_with_prefix(Value global, const char *prefix) {
    while (global && !has_prefix(name_of(global), prefix))
        global = LLVMGetNextGlobal(global);
    return global;
}

static inline Value first_global_named(Module module, const char *prefix) {
    return global_with_prefix(LLVMGetFirstGlobal(module), prefix);
}

static inline Values globals_named(Arena *arena, Module module, const char *prefix) {
    Values globals = {0};
    for (Value global = first_global_named(module, prefix); global;
         global = global_with_prefix(LLVMGetNextGlobal(global), prefix))
        vec_push(arena, &globals, global);
    return globals;
}

#endif
