/* The points-to graph cannot relate a write to collapsed memory to a read of it. Their shadows meet
 * at run time, being found by address. Here, one node of the flow graph joins all such writes to all
 * such reads. */
#include "activity/activity.h"

#include "activity/unseen.h"
#include "ir/bridge.h"

static bool reads_collapsed_floats(const Activity *activity, Value instruction) {
    const TypeFacts *types = activity->types;
    if (operation_of(activity->program, instruction) != OPERATION_OPAQUE)
        return any_collapsed(&access_of(types, instruction)->read) &&
               (!LLVMIsALoadInst(instruction) || carries_floats(types, instruction));
    Objects given = objects_given_to(types, instruction);
    vec_each (object, &given)
        if (is_collapsed(*object))
            return true;
    return false;
}

/* Whatever precedes a reader in one call of its routine precedes the last one there, too. */
static void find_last_readers(Activity *activity) {
    vec_each (routine, &activity->program->routines)
        vec_each_reversed (instruction, &(*routine)->instructions)
            if (reads_collapsed_floats(activity, *instruction)) {
                vec_push(activity->arena, &activity->last_readers, *instruction);
                break;
            }
}

void survey_collapsed(Activity *activity) {
    const TypeFacts *types = activity->types;
    activity->is_collapsed_seen = has_mark(program_root(activity->program)->function, HAS_WRT);
    vec_each (object, &types->memory.objects) {
        if (!is_collapsed(*object) || (*object)->is_mapped)
            continue;
        bool is_seen = caller_sees_shadow(*object);
        activity->is_collapsed_seen |= is_seen;
        activity->holds_constants |=
            types->stores_guests &&
            (is_seen ? activity->caller_passes_constants : (*object)->home == WORLD_CONSTANT);
    }
    find_last_readers(activity);
}

bool feeds_collapsed(const Activity *activity, const Cell *cell) {
    vec_each (writer, &cell->writers) {
        if (activity->is_collapsed_seen)
            return true;
        vec_each (reader, &activity->last_readers)
            if (may_follow(activity->program, *writer, *reader))
                return true;
    }
    return false;
}

bool uses_map(const Activity *activity) {
    return activity->collapsed.varied && activity->collapsed.useful;
}

bool uses_pointer_table(const Activity *activity) {
    return uses_map(activity) && activity->types->stores_guests;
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
        if (object->kind == OBJECT_OUTSIDE && has_shadow(activity, object))
            return true;
        is_pointed_to |= object->kind == OBJECT_GLOBAL && may_be_read_by_pointer(activity, object);
        vec_each (cell, &object->cells)
            is_read |= object->kind == OBJECT_OUTSIDE && (*cell)->content.held & KINDS_WHOLE_FLOATS;
    }
    return is_read && is_pointed_to;
}

/* Even a guest may turn out to have no shadow of its own. */
bool may_be_mapped(const Activity *activity, Value pointer) {
    if (!uses_map(activity) || !needs_shadow(activity, pointer))
        return false;
    vec_each (target, targets_of(activity->types, pointer))
        if (target->object->is_mapped ||
            (is_collapsed(target->object) && target->object->kind == OBJECT_OUTSIDE))
            return true;
    return false;
}
