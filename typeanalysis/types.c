/* Questions to a finished type analysis. */
#include "typeanalysis/types.h"

const Targets *targets_of(const TypeFacts *types, Value value) {
    static const Targets none;
    const Content *content = map_get(&types->content_of, value);
    return content ? &content->targets : &none;
}

const Access *access_of(const TypeFacts *types, Value instruction) {
    static const Access none;
    const Access *access = map_get(&types->access_of, instruction);
    return access ? access : &none;
}

Kinds kinds_of(const TypeFacts *types, Value value) {
    if (!is_integer(scalar_type(LLVMTypeOf(value))))
        return kind_of_type(LLVMTypeOf(value));
    const Content *content = map_get(&types->content_of, value);
    Kinds held = content ? content->held : 0;
    /* A vector of integers is left only around a call, which must not swallow a float's bits. */
    return is_vector(LLVMTypeOf(value)) ? KIND_INTEGER | (held & KINDS_FLOATING) : held;
}

Object *object_of(const TypeFacts *types, Value origin) {
    return map_get(&types->object_of, origin);
}

bool points_to(const TypeFacts *types, Value pointer, const Object *object) {
    vec_each (target, targets_of(types, pointer))
        if (target->object == object)
            return true;
    return false;
}

bool points_to_collapsed(const TypeFacts *types, Value pointer) {
    const Content *content = map_get(&types->content_of, pointer);
    return content && content->is_collapsed;
}

bool carries_floats(const TypeFacts *types, Value value) {
    return kinds_of(types, value) & (KINDS_FLOATING | KIND_UNKNOWN | KIND_CHARS);
}

bool is_unreachable_call(const TypeFacts *types, Value instruction) {
    if (LLVMIsACallInst(instruction) && has_mark(instruction, FAILS_WHEN_REACHED))
        return true;
    if (!is_indirect_call(instruction))
        return false;
    vec_each (target, targets_of(types, LLVMGetCalledValue(instruction)))
        if (target->object->kind == OBJECT_OUTSIDE)
            return false;
    return true;
}

static bool cell_may_meet(const Cell *a, const Cell *b) {
    if (a->object == b->object && extents_overlap(a->extent, b->extent))
        return true;
    /* One outside object can stand for two arrays that overlap at any distance. */
    return objects_may_alias(a->object, b->object);
}

bool cells_may_meet(const Cells *first, const Cells *second) {
    vec_each (a, first)
        vec_each (b, second)
            if (cell_may_meet(*a, *b))
                return true;
    return false;
}
