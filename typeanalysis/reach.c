/* What a body does to the memory behind one pointer, which is followed forwards through its uses. With the
 * callees inlined and the variables in registers, only calls without a body are left to ask about. */
#include "typeanalysis/effects.h"

#include "ir/bridge.h"

enum { DEEPEST_INLINING = 16, LARGEST_CLONE = 20000 };

static Value called_function(Value instruction) {
    bool is_call = LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
    return is_call ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

static bool has_known_body(Value function) {
    return has_final_body(function) && !library_rule_for(function);
}

static bool inline_one_level(Arena *arena, Value clone) {
    Values calls = {0};
    each_instruction (call, clone)
        if (has_known_body(called_function(call)) &&
            LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(called_function(call)))
            vec_push(arena, &calls, call);
    unsigned size = instruction_count(clone);
    bool changed = false;
    vec_each (call, &calls) {
        size += instruction_count(called_function(*call));
        changed |= size < LARGEST_CLONE && bridge_inline_call(*call);
    }
    return changed;
}

Value flat_clone(Arena *arena, Value function) {
    if (!has_known_body(function))
        return NULL;
    Value clone = bridge_clone_function(function);
    remove_attribute(clone, LLVMAttributeFunctionIndex, "optnone");
    for (unsigned depth = 0; depth < DEEPEST_INLINING && inline_one_level(arena, clone); depth++)
        run_passes(clone, "sroa,simplifycfg");
    run_passes(clone, "sroa,early-cse,sroa");
    return clone;
}

/* How many loads lie between the start and a pointer. */
typedef enum { AT_START, LOADED_ONCE, DEEPER, DEPTHS } Depth;

typedef struct {
    Arena *arena;
    Value clone;
    Set seen[DEPTHS];
    Reach reach;
} Walk;

static void follow(Walk *walk, Value pointer, Depth depth);

static void note_write(Walk *walk, bool may_be_floats) {
    walk->reach.writes = true;
    walk->reach.writes_floats |= may_be_floats;
}

static void follow_into_call(Walk *walk, Value call, unsigned index, Depth depth) {
    Callee callee = describe_function(called_function(call));
    const LibraryRule *rule = callee.library;
    if ((rule && rule->role == ROLE_FREE) || callee.traits & (TRAIT_REALLOCATES | TRAIT_DELETES)) {
        note_write(walk, false);
        if (depth == LOADED_ONCE)
            vec_push(walk->arena, &walk->reach.releases, call);
    } else if (callee.traits & TRAIT_CXX_LIBRARY) {
        note_write(walk, false); /* its streams, which may read floats, are not of that family */
    } else if (library_argument(rule, index) == ARGUMENT_UNKNOWN) {
        walk->reach.is_lost = true;
    } else if (library_argument(rule, index) == ARGUMENT_WRITTEN) {
        note_write(walk, true);
    }
    if (rule && rule->result == RESULT_INSIDE && index == 0)
        follow(walk, call, depth);
}

static void follow_use(Walk *walk, Value user, Value pointer, Depth depth) {
    bool is_address = LLVMIsAGetElementPtrInst(user) || LLVMIsAConstantExpr(user);
    if (is_address || LLVMIsAPHINode(user) || LLVMIsASelectInst(user) ||
        called_by(user).traits & TRAIT_THREAD_LOCAL) {
        follow(walk, user, depth);
    } else if (LLVMIsALoadInst(user)) {
        if (is_pointer(LLVMTypeOf(user)))
            follow(walk, user, depth == AT_START ? LOADED_ONCE : DEEPER);
    } else if (LLVMIsAStoreInst(user) && operand(user, 0) != pointer) {
        note_write(walk, is_floating(LLVMTypeOf(operand(user, 0))));
    } else if (LLVMIsAAtomicRMWInst(user)) {
        note_write(walk, is_float(LLVMTypeOf(user)));
    } else if (called_function(user)) {
        for (unsigned i = 0; i < LLVMGetNumArgOperands(user); i++)
            if (operand(user, i) == pointer)
                follow_into_call(walk, user, i, depth);
    } else if (!LLVMIsAICmpInst(user) && !LLVMIsAPtrToIntInst(user)) {
        /* Any copy of a container or a smart pointer hands on the pointers within. */
        walk->reach.is_lost |= depth == AT_START;
    }
}

static void follow(Walk *walk, Value pointer, Depth depth) {
    if (!set_add(walk->arena, &walk->seen[depth], pointer))
        return;
    each_use (use, pointer) {
        Value user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user) ? function_of(user) == walk->clone
                                     : LLVMIsAConstantExpr(user) != NULL)
            follow_use(walk, user, pointer, depth);
    }
}

Reach reach_in(Arena *arena, Value clone, Value start) {
    Walk walk = {.arena = arena, .clone = clone};
    follow(&walk, start, AT_START);
    return walk.reach;
}
