/* Memory that could have a shadow of its own, or none, but is better served by the map.
 *
 * The analyses take the caller's pointers for distinct, while the map finds one shadow under any name.
 * And it has shadows for each call, and only where the function writes. */
#include "activity/activity.h"

#include "activity/overwritten.h"
#include "ir/bridge.h"
#include "ir/compat.h"
#include "rules/callee.h"
#include "typeanalysis/threads.h"

/* A repeated call takes the shadow of a local from the tape, or `width` times from the stack. */
enum { LARGEST_TAPED_LOCAL = 1 << 14, LARGEST_UNMAPPED_LOCAL = 1 << 18 };

static bool is_callers_constant(const TypeFacts *types, const Set *restricted,
                                const Object *object) {
    return object->home == WORLD_CONSTANT && object != types->foreign && !object->is_mapped &&
           !set_has(restricted, object);
}

static bool is_open_global(const Object *object) {
    return object->kind == OBJECT_GLOBAL && object->home == WORLD_GLOBAL &&
           !object_is_read_only(object) && bridge_address_escapes(object->origin);
}

static bool is_read_after(const Activity *activity, const Object *object, Value writer) {
    vec_each (cell, &object->cells)
        if (activity->read[(*cell)->id].useful && may_hold_floats(*cell))
            vec_each (reader, &(*cell)->readers)
                if (may_follow(activity->program, writer, *reader))
                    return true;
    return false;
}

/* One for each block. */
static Values varied_writes_to(const Activity *activity, const Object *object) {
    Values writes = {0};
    Set blocks = {0};
    vec_each (cell, &object->cells)
        vec_each (writer, &(*cell)->writers)
            if (activity->written[(*cell)->id].varied &&
                set_add(activity->arena, &blocks, block_of(*writer)))
                vec_push(activity->arena, &writes, *writer);
    return writes;
}

bool may_read_back_constants(const Activity *activity) {
    const TypeFacts *types = activity->types;
    Set restricted = restricted_objects(types);
    Objects constants = {0}, candidates = {0};
    vec_each (object, &types->memory.objects) {
        bool is_constant = is_callers_constant(types, &restricted, *object);
        if (is_constant)
            vec_push(activity->arena, &constants, *object);
        if (is_constant || is_open_global(*object))
            vec_push(activity->arena, &candidates, *object);
    }
    vec_each (written, &candidates) {
        Values writes = varied_writes_to(activity, *written);
        vec_each (read, (*written)->kind == OBJECT_GLOBAL ? &constants : &candidates)
            vec_each (write, &writes)
                if (*read != *written && is_read_after(activity, *read, *write))
                    return true;
    }
    return false;
}

/* Whether calls on several threads may take turns at a global, by locks or atomics of their own. */
static bool takes_turns(const TypeFacts *types) {
    vec_each (instruction, &types->program->instructions)
        if ((LLVMIsAtomic(*instruction) ||
             describe_callee(types->program, *instruction)->sync & SYNC_ACQUIRES) &&
            !is_concurrent(types, *instruction))
            return true;
    return false;
}

/* Threads may each have a part of an array or a struct, and it may be far larger than its use, or of
 * unknown size. A number's own shadow is as safe as the number, if it is used only when that is. */
static bool may_be_shared(const Object *object, bool shares_numbers) {
    return object->kind == OBJECT_GLOBAL && object->home == WORLD_GLOBAL &&
           (is_compound(LLVMGlobalGetValueType(object->origin)) ||
            (shares_numbers && !LLVMIsThreadLocal(object->origin)));
}

/* Tasks are reversed on other stacks than they ran on, so theirs keep shadows of their own. */
static bool is_large_local(const Activity *activity, const Object *object, bool is_reverse,
                           unsigned width) {
    Value local = object->origin;
    return object->kind == OBJECT_STACK && is_static_alloca(local) &&
           !routine_of(activity->program, function_of(local))->runs_once &&
           !is_concurrent(activity->types, local) &&
           constant_size(local) >
               (is_reverse ? LARGEST_TAPED_LOCAL : LARGEST_UNMAPPED_LOCAL / width);
}

Objects find_variables_to_map(const Activity *activity, bool is_reverse, bool is_split,
                              unsigned width) {
    Objects variables = {0};
    bool shares_numbers = is_split || takes_turns(activity->types);
    vec_each (object, &activity->types->memory.objects)
        if (!is_collapsed(*object) && has_shadow(activity, *object) &&
            (may_be_shared(*object, shares_numbers) ||
             is_large_local(activity, *object, is_reverse, width)))
            vec_push(activity->arena, &variables, *object);
    return variables;
}
