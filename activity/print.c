/* The output of `opt -passes='print<ad-activity>'`. */
#include "activity/activity.h"

#include <stdio.h>

static const char *state_of(const Activity *activity, Value value) {
    if (needs_shadow(activity, value))
        return may_be_constant(activity, value) ? "shadowed or constant at run time" : "shadowed";
    if (is_active(activity, value))
        return "active";
    if (is_varied(activity, value))
        return "constant (reaches no output)";
    return "constant";
}

static void print_value(const Activity *activity, Value value) {
    if (*name_of(value))
        printf("  %%%s: %s\n", name_of(value), state_of(activity, value));
}

static void print_write(const Activity *activity, Value instruction) {
    if (!access_of(activity->types, instruction)->written.count ||
        !is_void(LLVMTypeOf(instruction)))
        return;
    Value destination = accessed_pointer(instruction);
    bool floats = writes_derivatives(activity, instruction);
    bool pointers = writes_shadow_pointers(activity, instruction);
    printf("  write to %%%s: %s\n", name_of(destination),
           floats && pointers ? "derivatives and shadow pointers"
           : floats           ? "derivatives"
           : pointers         ? "shadow pointers"
                              : "constant");
}

void print_activity(const Activity *activity) {
    vec_each (routine, &activity->program->routines) {
        Value function = (*routine)->function;
        printf("activity in %s\n", name_of(function));
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            print_value(activity, LLVMGetParam(function, i));
        vec_each (instruction, &(*routine)->instructions) {
            print_value(activity, *instruction);
            print_write(activity, *instruction);
        }
    }
}
