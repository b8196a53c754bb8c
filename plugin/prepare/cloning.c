/* The analyses merge what they know of all calls of one function. Where that blurs things so far
 * that a derivative would be refused, each call gets a callee of its own, as far as a budget goes. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"

enum { CLONING_BUDGET = 60000 };

typedef struct {
    Copy *copy;
    Map on_path; /* the clone of each function that the current call is inside of */
    unsigned budget;
} Cloner;

static Value clone_for_call(Cloner *cloner, Value function);

static void clone_callees(Cloner *cloner, Value function) {
    each_instruction (call, function)
        if (private_callee(call))
            bridge_set_callee(call, clone_for_call(cloner, callee_of(call)));
}

static Value clone_for_call(Cloner *cloner, Value function) {
    Arena *arena = cloner->copy->unit->arena;
    Value clone = map_get(&cloner->on_path, function);
    unsigned size = instruction_count(function);
    if (clone || size > cloner->budget)
        return clone ? clone : function;
    cloner->budget -= size;
    clone = bridge_clone_function(function);
    vec_push(arena, &cloner->copy->functions, clone);
    map_set(arena, &cloner->on_path, function, clone);
    clone_callees(cloner, clone);
    map_set(arena, &cloner->on_path, function, NULL);
    return clone;
}

bool clone_for_each_call(Copy *copy, const Program *program) {
    bool is_shared = false;
    vec_each (routine, &program->routines)
        is_shared |= (*routine)->call_sites.count > 1;
    if (!is_shared)
        return false;
    clone_callees(&(Cloner){.copy = copy, .budget = CLONING_BUDGET}, copy->root);
    drop_unused_functions(copy);
    return true;
}
