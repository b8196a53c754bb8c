/* The analyses merge what they know of all calls of one function. Where that blurs things so far
 * that a derivative would be refused, each call gets a callee of its own, as far as a budget goes. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"

enum { CONTEXT_BUDGET = 60000 };

typedef struct {
    Copy *copy;
    Map on_path; /* the clone of each function that the current call is inside of */
    unsigned budget;
} Separator;

static Value clone_for_context(Separator *separator, Value function);

static void separate_callees(Separator *separator, Value function) {
    each_instruction (call, function)
        if (private_callee(call))
            bridge_set_callee(call, clone_for_context(separator, callee_of(call)));
}

static Value clone_for_context(Separator *separator, Value function) {
    Arena *arena = separator->copy->unit->arena;
    Value clone = map_get(&separator->on_path, function);
    unsigned size = instruction_count(function);
    if (clone || size > separator->budget)
        return clone ? clone : function;
    separator->budget -= size;
    clone = bridge_clone_function(function);
    vec_push(arena, &separator->copy->functions, clone);
    map_set(arena, &separator->on_path, function, clone);
    separate_callees(separator, clone);
    map_set(arena, &separator->on_path, function, NULL);
    return clone;
}

bool separate_contexts(Copy *copy, const Program *program) {
    bool is_shared = false;
    vec_each (routine, &program->routines)
        is_shared |= (*routine)->call_sites.count > 1;
    if (!is_shared)
        return false;
    separate_callees(&(Separator){.copy = copy, .budget = CONTEXT_BUDGET}, copy->root);
    drop_unused_functions(copy);
    return true;
}
