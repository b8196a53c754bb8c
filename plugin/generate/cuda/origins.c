/* The function that makes an entry call is as the front end left it, with its variables in memory. */
#include "plugin/generate/cuda/device.h"

/* The value of the only store, if nothing else can change the variable. */
static Value sole_value_of(Value variable) {
    Value stored = NULL;
    each_use (use, variable) {
        Value user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) || calls_named(user, "llvm.lifetime."))
            continue;
        if (stored || !LLVMIsAStoreInst(user) || operand(user, 0) == variable)
            return NULL;
        stored = operand(user, 0);
    }
    return stored;
}

Value origin_of(Value value) {
    enum { MOST_STEPS = 32 }; /* `int i = i;` has no end */
    for (unsigned i = 0; i < MOST_STEPS; i++) {
        Value next = opcode_of(value) == LLVMAddrSpaceCast ? operand(value, 0) : NULL;
        if (LLVMIsALoadInst(value) && LLVMIsAAllocaInst(operand(value, 0))) {
            next = sole_value_of(operand(value, 0));
            next = next && LLVMTypeOf(next) == LLVMTypeOf(value) ? next : NULL;
        }
        if (!next)
            break;
        value = next;
    }
    return value;
}

typedef struct {
    Arena *arena;
    Set seen;
    Values found;
} Search;

static void follow(Search *search, Value value) {
    if (set_add(search->arena, &search->seen, value))
        vec_push(search->arena, &search->found, value);
}

static void follow_arguments(Search *search, Value parameter) {
    each_use (use, function_of(parameter))
        if (callee_of(LLVMGetUser(use)) == function_of(parameter))
            follow(search, operand(LLVMGetUser(use), parameter_index(parameter)));
}

static void follow_stores(Search *search, Value address) {
    each_use (use, address) {
        Value user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user) && operand(user, 1) == address)
            follow(search, operand(user, 0));
        else if (LLVMIsAGetElementPtrInst(user))
            follow_stores(search, user);
    }
}

static void follow_sources(Search *search, Value value) {
    if (LLVMIsAArgument(value))
        follow_arguments(search, value);
    if (LLVMIsAAllocaInst(value))
        follow_stores(search, value);
    if (!LLVMIsAInstruction(value) || device_call_of(value) == DEVICE_BLOCK_BARRIER)
        return;
    for (unsigned i = 0; i < operand_count(value); i++)
        follow(search, operand(value, i));
    if (callee_of(value))
        each_instruction (exit, callee_of(value))
            if (LLVMIsAReturnInst(exit) && operand_count(exit))
                follow(search, operand(exit, 0));
}

bool depends_on(Arena *arena, Value value, bool (*is_source)(Value)) {
    Search search = {.arena = arena};
    follow(&search, value);
    for (unsigned i = 0; i < search.found.count; i++) {
        if (is_source(search.found.at[i]))
            return true;
        follow_sources(&search, search.found.at[i]);
    }
    return false;
}

bool is_thread_index(Value value) { return calls_named(value, SPECIAL_REGISTER "tid."); }
