/* Which reads other threads may make at the same time. */
#include "plugin/openmp/threads.h"

/* Whether every way on from `start` stores to `pointer`, before that changes or threads meet. */
static bool leads_to_store(const Derivation *derivation, Value start, Value pointer, Set *seen) {
    for (Value at = start;; at = LLVMGetNextInstruction(at)) {
        if (LLVMIsAStoreInst(at) && operand(at, 1) == pointer && is_plain_access(at))
            return true;
        if (at == pointer || LLVMIsAReturnInst(at) || synchronises(derivation, at))
            return false;
        if (!LLVMIsATerminatorInst(at))
            continue;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++) {
            Value next = LLVMGetFirstInstruction(LLVMGetSuccessor(at, i));
            if (set_add(derivation->arena, seen, next) &&
                !leads_to_store(derivation, next, pointer, seen))
                return false;
        }
        return true;
    }
}

/* What a thread goes on to write is its own, or else the primal has a race. */
static bool is_updated(const Derivation *derivation, Value load) {
    Value pointer = operand(load, 0);
    bool is_stored = false;
    each_use (use, pointer) {
        Value store = LLVMIsAStoreInst(LLVMGetUser(use));
        if (!store || operand(store, 1) != pointer || function_of(store) != function_of(load))
            continue;
        if (LLVMTypeOf(operand(store, 0)) != LLVMTypeOf(load))
            return false;
        is_stored = true;
    }
    return is_stored && leads_to_store(derivation, load, pointer, &(Set){0});
}

bool is_read_by_team(const Derivation *derivation, Value instruction) {
    if (!is_concurrent(derivation->types, instruction))
        return false;
    bool is_shared = false;
    vec_each (cell, &access_of(derivation->types, instruction)->read)
        is_shared |= derivation->activity->read[(*cell)->id].varied &&
                     set_has(&derivation->types->shared, (*cell)->object);
    return is_shared && !(LLVMIsALoadInst(instruction) && is_updated(derivation, instruction));
}
