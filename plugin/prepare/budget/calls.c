#include "plugin/prepare/budget/calls.h"

#include "ir/bridge.h"

static void clone_callees(Copy *copy, Map *clone_of, Value function) {
    Arena *arena = copy->unit->arena;
    each_instruction (call, function) {
        Value callee = private_callee(call);
        if (!callee)
            continue;
        Value clone = map_get(clone_of, callee);
        if (!clone) {
            clone = bridge_clone_function(callee);
            remove_mark(clone, IS_RERUN);
            vec_push(arena, &copy->functions, clone);
            map_set(arena, clone_of, callee, clone);
            map_set(arena, clone_of, clone, clone);
            clone_callees(copy, clone_of, clone);
        }
        bridge_set_callee(call, clone);
    }
}

bool isolate_rerun_calls(Copy *copy) {
    bool has_any = false;
    remove_mark(copy->root, IS_RERUN);
    vec_each (function, &copy->functions)
        if (has_mark(*function, IS_RERUN)) {
            clone_callees(copy, &(Map){0}, *function);
            has_any = true;
        }
    drop_unused_functions(copy);
    return has_any;
}

Value taped_half_of(Value function) {
    return has_mark(function, TAPED_HALF)
               ? LLVMGetNamedFunction(module_of(function), mark_of(function, TAPED_HALF))
               : function;
}

void drop_rerun_support(Value function) {
    each_instruction (call, function) {
        if (!calls_named(call, "__ad_budget_") && !calls_named(call, "__ad_replay_") &&
            !calls_named(call, "__ad_is_rerun"))
            continue;
        if (is_void(LLVMTypeOf(call)))
            LLVMInstructionEraseFromParent(call);
        else
            replace_instruction(call, calls_named(call, "__ad_replay_")
                                          ? operand(call, 1)
                                          : LLVMConstNull(LLVMTypeOf(call)));
    }
}
