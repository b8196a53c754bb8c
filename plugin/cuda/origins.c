/* The function that makes an entry call is as the front end left it, with its variables in memory. */
#include "plugin/cuda/device.h"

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

bool depends_on(Arena *arena, Value value, Traits source) {
    Search search = {.arena = arena};
    follow(&search, value);
    for (unsigned i = 0; i < search.found.count; i++) {
        if (called_by(search.found.at[i]).traits & source)
            return true;
        follow_sources(&search, search.found.at[i]);
    }
    return false;
}
