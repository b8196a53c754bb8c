/* Calls that a rule cannot serve, and inactive functions that would write over active numbers. */
#include "activity/ruled.h"

#include "rules/described.h"

#include <stdlib.h>

/* A check of the pointer at run time does not cover what the memory points to. */
static bool always_loses_output(const Activity *activity, Value call, unsigned index) {
    Value pointer = operand(call, index);
    vec_each (cell, &argument_access(activity, call, index)->written) {
        const Object *object = (*cell)->object;
        bool is_checked =
            needs_shadow(activity, pointer) && points_to(activity->types, pointer, object);
        if (!is_checked && !can_have_shadow(activity, object) &&
            is_lost_if_constant(activity, call, *cell))
            return true;
    }
    return false;
}

static Problem argument_problem(const Activity *activity, Value call, unsigned index,
                                const char *cause, const char *way_out) {
    Arena *arena = activity->arena;
    if (has_mark(call, STANDS_FOR))
        return (Problem){call, arena_format(arena, "'%s' %s", mark_of(call, STANDS_FOR), cause),
                         way_out};
    return (Problem){call,
                     arena_format(arena, "argument %u of '%s' %s", index + 1,
                                  source_name(arena, callee_of(call)), cause),
                     way_out};
}

Problem constant_output_problem(const Activity *activity, Value call, unsigned index) {
    return argument_problem(
        activity, call, index, "may store an active value in constant memory that is read back",
        is_library_call(call)
            ? "pass that memory under ad_context, or with a shadow under ad_dup or ad_scratch"
            : "pass that memory under ad_context, or with a shadow under ad_dup or ad_scratch; or, "
              "if it is only read, "
              "let the rule take it as a pointer to const, such as 'const void *'");
}

/* Nobody stores a shadow for an address in an initialiser, or in constant memory. */
static bool hides_active_global(const Activity *activity, const Cell *cell) {
    if (!cell->object->home || cell->object->home == WORLD_SHADOWED)
        return false;
    vec_each (target, &cell->content.targets)
        if (target->object->kind == OBJECT_GLOBAL && object_is_active(activity, target->object))
            return true;
    return false;
}

/* The map has no shadows of the pointers that were there before the call. */
static bool hides_mapped_memory(const Activity *activity, Value call, unsigned index,
                                const Cell *cell) {
    const Object *object = cell->object;
    if (!is_collapsed(object) || described_argument(call, index).element ||
        !rule_takes_shadow(activity, call, index))
        return false;
    return !is_declared_without_floats(object) &&
           (!points_to(activity->types, operand(call, index), object) ||
            may_hold(object, KIND_POINTER));
}

static Problem ruled_argument_problem(const Activity *activity, Value call, unsigned index,
                                      bool is_reverse) {
    if (always_loses_output(activity, call, index))
        return constant_output_problem(activity, call, index);
    if (!uses_rule(activity, call))
        return (Problem){0};
    if (!unfit_inner_pointers(activity, call, index, is_reverse).is_complete)
        return argument_problem(
            activity, call, index,
            "leads to a pointer that may be constant or is changed later, at a place where its "
            "rule cannot be told",
            "pass that pointer as an argument, or as a direct member of the struct");
    vec_each (cell, &argument_access(activity, call, index)->read)
        if (hides_mapped_memory(activity, call, index, *cell))
            return argument_problem(activity, call, index,
                                    "may lead through pointers to a context's numbers, whose "
                                    "shadows its rule cannot find",
                                    "pass each array as an argument of its own, or wrap the "
                                    "pointer in __ad_stop if it leads only to constants");
    vec_each (cell, &argument_access(activity, call, index)->read)
        if (hides_active_global(activity, *cell))
            return argument_problem(activity, call, index,
                                    "leads to an active global, whose shadow its rule cannot find",
                                    "pass the global as an argument, or through a local struct");
    return (Problem){0};
}

/* Inactive functions. */

static bool is_active_before(const Activity *activity, const Cell *cell, Value call) {
    if (caller_sees_shadow(cell->object))
        return may_hold_floats(cell);
    if (activity->written[cell->id].varied && activity->written[cell->id].useful)
        vec_each (writer, &cell->writers)
            if (may_follow(activity->program, *writer, call))
                return true;
    return false;
}

static bool reaches_active(const Activity *activity, Value call, Value pointer) {
    Closure reached = {0};
    closure_add_targets(activity->arena, &reached, targets_of(activity->types, pointer));
    vec_each (object, &reached.objects)
        vec_each (cell, &(*object)->cells)
            if (is_active_before(activity, *cell, call))
                return true;
    return false;
}

/* The shadow would keep the derivatives of numbers that are gone. */
static Problem inactive_argument_problem(const Activity *activity, Value call, unsigned index) {
    Argument argument = described_argument(call, index);
    bool writes = (is_written(argument) && may_reach_floats(argument) &&
                   !has_attribute(call, index + 1, "byval")) ||
                  has_attribute(call, index + 1, "sret");
    if (!writes || !reaches_active(activity, call, operand(call, index)))
        return (Problem){0};
    return argument_problem(activity, call, index,
                            argument.is_guess
                                ? "may let an inactive function write over active numbers"
                                : "lets an inactive function write over active numbers",
                            "let it write to a variable of its own; or, if it only reads them, "
                            "declare the parameter const or wrap the pointer in __ad_stop");
}

static Problem written_constant_problem(const Activity *activity, Value call, unsigned index) {
    if (!callee_of(call) ||
        strtoul(mark_of(callee_of(call), WRITES_CONST), NULL, 10) != index + 1 ||
        !reaches_active(activity, call, operand(call, index)))
        return (Problem){0};
    return argument_problem(activity, call, index,
                            "is declared const, but the function writes over its active numbers",
                            "remove the const from the function and its rules, or pass a copy");
}

void find_rule_problems(const Activity *activity, Value call, bool is_reverse, Findings *findings) {
    /* Only run time can tell whether another process sends anything active. */
    if (is_remote_call(call) || (callee_of(call) && has_mark(callee_of(call), IS_SOLVER)))
        return;
    bool is_inactive = call_kind(call) == CALL_INACTIVE;
    /* A call that writes only constant memory is of no use to the derivative, which is the loss. */
    if (!is_inactive && !(call_kind(call) == CALL_RULED && node_of_call(activity, call)->varied))
        return;
    for (unsigned i = 0; i < operand_count(call); i++) {
        Problem problem = is_inactive ? inactive_argument_problem(activity, call, i)
                                      : ruled_argument_problem(activity, call, i, is_reverse);
        problem = problem.cause ? problem : written_constant_problem(activity, call, i);
        if (problem.cause)
            vec_push(activity->arena, findings, (Finding){problem, FAILS_ALWAYS});
    }
}
