/* Nothing tells which pointers of a context lead to the same memory, so the points-to graph cannot
 * relate a write through one to a read through another. Their shadows meet at run time, being found
 * by address. Here, one node of the flow graph joins all such writes to all such reads. */
#include "activity/activity.h"

#include "ir/bridge.h"

bool is_in_context(const Object *object) {
    return object->worlds & WORLD_CONTEXT && object->kind != OBJECT_FUNCTION;
}

static void add_readers(Activity *activity, const Cell *cell, Set *seen) {
    vec_each (reader, &cell->readers)
        if ((!LLVMIsALoadInst(*reader) || carries_floats(activity->types, *reader)) &&
            set_add(activity->arena, seen, *reader))
            vec_push(activity->arena, &activity->context_readers, *reader);
}

static bool is_given_context(const Activity *activity, Value instruction) {
    if (operation_of(activity->program, instruction) != OPERATION_OPAQUE)
        return false;
    Closure given = {0};
    for (unsigned i = 0; i < operand_count(instruction); i++)
        closure_add_targets(activity->arena, &given,
                            targets_of(activity->types, operand(instruction, i)));
    vec_each (object, &given.objects)
        if (is_in_context(*object))
            return true;
    return false;
}

static void survey_guest(Activity *activity, const Object *object) {
    bool is_seen = caller_sees_shadow(object);
    activity->map_holds_others = true;
    activity->is_context_seen |= is_seen;
    /* A global that is not mapped has a shadow only if it is active. */
    activity->map_holds_constants |= is_seen ? activity->caller_passes_constants
                                             : object->home & (WORLD_CONSTANT | WORLD_GLOBAL);
}

void survey_contexts(Activity *activity) {
    Set seen = {0};
    activity->is_context_seen = has_mark(program_root(activity->program)->function, HAS_WRT);
    vec_each (object, &activity->types->memory.objects) {
        if (!is_in_context(*object))
            continue;
        if (!(*object)->is_mapped)
            survey_guest(activity, *object);
        vec_each (cell, &(*object)->cells)
            add_readers(activity, *cell, &seen);
    }
    vec_each (instruction, &activity->program->instructions)
        if (is_given_context(activity, *instruction))
            vec_push(activity->arena, &activity->context_readers, *instruction);
}

bool feeds_context(const Activity *activity, const Cell *cell) {
    vec_each (writer, &cell->writers) {
        if (activity->is_context_seen)
            return true;
        vec_each (reader, &activity->context_readers)
            if (may_follow(activity->program, *writer, *reader))
                return true;
    }
    return false;
}

bool map_is_needed(const Activity *activity) {
    return activity->mapped.varied && activity->mapped.useful;
}

bool uses_map(const Activity *activity) {
    vec_each (object, &activity->types->memory.objects)
        if ((*object)->is_mapped && has_shadow(activity, *object))
            return true;
    return false;
}

static bool is_stored_in_global(Value address) {
    each_use (use, address) {
        Value user = LLVMGetUser(use);
        if (LLVMIsAStoreInst(user)
                ? operand(user, 0) == address && LLVMIsAConstant(base_of(operand(user, 1)))
                : opcode_of(user) == LLVMGetElementPtr && is_stored_in_global(user))
            return true;
    }
    return false;
}

/* For a global that has a shadow anyway, a check at run time covers the less likely ways. */
static bool may_be_read_by_pointer(const Activity *activity, const Object *global) {
    vec_each (cell, &global->cells)
        if (activity->written[(*cell)->id].varied)
            return (has_shadow(activity, global) ? is_stored_in_global
                                                 : bridge_address_escapes)(global->origin);
    return false;
}

bool global_pointers_may_meet_globals(const Activity *activity) {
    bool is_read = false, is_pointed_to = false;
    vec_each (entry, &activity->types->memory.objects) {
        const Object *object = *entry;
        if (object->home != WORLD_GLOBAL)
            continue;
        if (object->is_mapped && has_shadow(activity, object))
            return true;
        is_pointed_to |= object->kind == OBJECT_GLOBAL && may_be_read_by_pointer(activity, object);
        vec_each (cell, &object->cells)
            is_read |= object->is_mapped && (*cell)->content.held & KINDS_WHOLE_FLOATS;
    }
    return is_read && is_pointed_to;
}

bool may_be_mapped(const Activity *activity, Value pointer) {
    return map_is_needed(activity) && needs_shadow(activity, pointer) &&
           points_to_mapped(activity->types, pointer);
}

bool is_found_by_address(const Activity *activity, Value load) {
    if (!map_is_needed(activity) || activity->map_holds_others ||
        is_mixed(kinds_of(activity->types, load)))
        return false;
    vec_each (target, targets_of(activity->types, load))
        if (!target->object->is_mapped && !object_is_read_only(target->object))
            return false;
    return points_to_mapped(activity->types, load);
}
