#include "activity/unseen.h"

#include "rules/described.h"

bool is_unseen(const TypeFacts *types, Value instruction) {
    return operation_of(types->program, instruction) == OPERATION_OPAQUE &&
           call_kind(instruction) != CALL_INACTIVE && !is_unreachable_call(types, instruction);
}

bool is_sparse_call(Value instruction) {
    return calls_function(instruction, "__ad_join_* __ad_sparse_* ad_sparse_free");
}

/* Only memory from outside has cells for all that its type holds. A local variable may have been
 * given no number yet, as when the call is to fill it. */
static bool holds_only_integers(const Object *object) {
    vec_each (cell, &object->cells)
        if ((*cell)->content.held & ~(Kinds)KIND_INTEGER ||
            (*cell)->content.expected & KINDS_WHOLE_FLOATS)
            return false;
    return object->shape && object->kind != OBJECT_STACK && object->kind != OBJECT_HEAP;
}

/* Letters from an arena or a union seem to be bytes of the pointers that lie there too. */
static bool holds_only_letters(const Object *object) {
    vec_each (cell, &object->cells)
        if ((*cell)->unit > 1)
            return false;
    if (object->shape)
        vec_each (field, &object->shape->fields)
            if (field->kind == KIND_POINTER)
                return false;
    return true;
}

Objects objects_given_to(const TypeFacts *types, Value unseen) {
    Arena *arena = types->memory.arena;
    Closure given = {0};
    for (unsigned i = 0; i < operand_count(unseen); i++)
        vec_each (target, targets_of(types, operand(unseen, i)))
            if (holds_only_integers(target->object))
                continue;
            else if (!holds_only_letters(target->object))
                closure_add(arena, &given, target->object);
            else if (set_add(arena, &given.members, target->object))
                vec_push(arena, &given.objects, target->object);
    return given.objects;
}
