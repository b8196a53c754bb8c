#include "activity/problems.h"

Problem bit_trick_problem(Value bits) {
    return (Problem){bits,
                     "integer arithmetic on the bits of an active number has no known derivative",
                     "compute with floating operations (ldexp, frexp, copysign, fabs), or wrap the "
                     "number in __ad_stop if no derivative should pass"};
}

/* The generators check at run time where the operand may just as well be an integer, and on a path
 * that may be meant for memory of another type. */
static bool is_certain_bit_trick(const Activity *activity, Value instruction) {
    if (operation_of(activity->program, instruction) != OPERATION_BITS ||
        !is_active(activity, instruction) || bit_operation_of(instruction) != BITS_OTHER)
        return false;
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (is_active(activity, operand(instruction, i)) &&
            !(kinds_of(activity->types, operand(instruction, i)) & (KIND_INTEGER | KIND_POINTER)))
            return !activity->program->unit->target->checks_late ||
                   always_runs(activity->program, instruction);
    return false;
}

Findings find_problems(const Activity *activity, bool is_reverse) {
    Findings findings = {0};
    find_opaque_problems(activity, &findings);
    find_text_problems(activity, &findings);
    find_memory_problems(activity, is_reverse, &findings);
    vec_each (instruction, &activity->program->instructions)
        if (is_certain_bit_trick(activity, *instruction))
            vec_push(activity->arena, &findings,
                     (Finding){bit_trick_problem(*instruction), FAILS_ALWAYS});
    return findings;
}
