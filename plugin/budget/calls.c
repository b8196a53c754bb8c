/* A marked function gets clones of its callees, since code that runs again is built otherwise than code that runs
 * once. An outer derivative sees no rerun: it gets the halves that keep a tape, without their calls of the runtime. */
#include "plugin/budget/calls.h"

#include "ir/bridge.h"
#include "plugin/session/user_rules.h"

static void mark_rerun(Value function, bool is_rerun) {
    const char *marks[] = {IS_RERUN, STAYS_A_CALL};
    for (unsigned i = 0; i < COUNT_OF(marks); i++)
        is_rerun ? add_mark(function, marks[i], "") : remove_mark(function, marks[i]);
}

static void clone_callees(Copy *copy, Map *clone_of, Value function) {
    Arena *arena = copy->unit->arena;
    each_instruction (call, function) {
        Value callee = private_callee(call);
        if (!callee)
            continue;
        Value clone = map_get(clone_of, callee);
        if (!clone) {
            clone = bridge_clone_function(callee);
            mark_rerun(clone, false);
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
    mark_rerun(copy->root, false);
    vec_each (function, &copy->functions)
        if (has_mark(*function, IS_RERUN)) {
            clone_callees(copy, &(Map){0}, *function);
            has_any = true;
        }
    drop_unused_functions(copy);
    return has_any;
}

bool call_taped_halves(Copy *copy, Value function, const Set *returning) {
    each_instruction (call, function)
        if (callee_of(call) && has_mark(callee_of(call), TAPED_HALF) &&
            !is_private(callee_of(call)) && set_has(returning, block_of(call)))
            bridge_set_callee(call, LLVMGetNamedFunction(copy->unit->module,
                                                         mark_of(callee_of(call), TAPED_HALF)));
    return false;
}

void mark_reruns(Copy *copy, Value original, Value clone) {
    const UserRules *rules = user_rules_of(copy->session, original);
    mark_rerun(clone, rules && rules->is_rerun && copy->is_reverse && !copy->request->budget &&
                          copy->unit->target->has_fast_heap);
    each_instruction (call, clone) {
        if (!calls_function(call, "__ad_budget_* __ad_replay_* __ad_is_rerun"))
            continue;
        if (is_void(LLVMTypeOf(call)))
            LLVMInstructionEraseFromParent(call);
        else
            replace_instruction(call, calls_function(call, "__ad_replay_*")
                                          ? operand(call, 1)
                                          : LLVMConstNull(LLVMTypeOf(call)));
    }
}
