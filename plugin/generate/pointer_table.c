/* In reverse mode, the shadow pointers of collapsed memory lie in a table, where no adjoint can meet them. The caller
 * keeps its own in the shadows themselves, so the table *adopts* those before their words are first used. */
#include "plugin/generate/untyped.h"

static bool keeps_pointers_in_place(const Object *object) {
    return is_collapsed(object) && caller_sees_shadow(object) && may_hold(object, KIND_POINTER);
}

bool adopts_pointers(const Derivation *derivation) {
    if (is_reverse(derivation) && uses_pointer_table(derivation->activity))
        vec_each (object, &derivation->types->memory.objects)
            if (keeps_pointers_in_place(*object))
                return true;
    return false;
}

static bool may_need_adoption(const Derivation *derivation, Value pointer) {
    if (derivation->untyped.adopts_pointers)
        vec_each (target, targets_of(derivation->types, pointer))
            if (keeps_pointers_in_place(target->object) ||
                (target->object->is_mapped && target->object->kind == OBJECT_OUTSIDE))
                return true;
    return false;
}

static bool moves_a_pointer(Value instruction) {
    return is_load_or_store(instruction) &&
           is_pointer(
               LLVMTypeOf(LLVMIsALoadInst(instruction) ? instruction : operand(instruction, 0)));
}

void adopt_pointers(Derivation *derivation, Value instruction, Value pointer, Value bytes) {
    if (!may_need_adoption(derivation, pointer))
        return;
    const Body *body = body_of(derivation, function_of(instruction));
    Value is_again = body->runs_again
                         ? build_runtime_call(derivation, "__ad_is_rerun", (Value[]){body->tape})
                         : build_i64(derivation, false);
    build_runtime_call(derivation, "__ad_pointers_adopt",
                       (Value[]){body->tape, pointer, shadow_of(derivation, pointer, instruction),
                                 bytes, build_i64(derivation, moves_a_pointer(instruction)),
                                 is_again});
}

static bool is_written_by(Value instruction, Value pointer) {
    return !LLVMIsALoadInst(instruction) && accessed_pointer(instruction) == pointer;
}

Place pointer_place(Derivation *derivation, Value instruction, Value pointer, Value bytes) {
    Place place = unclaimed_place_of(derivation, instruction, pointer);
    if (!points_to_collapsed(derivation->types, pointer))
        return place;
    if (is_reverse(derivation)) {
        adopt_pointers(derivation, instruction, pointer, bytes);
        place.shadow =
            build_runtime_call(derivation, "__ad_map_pointers",
                               (Value[]){tape_at(derivation, instruction), place.shadow});
    }
    if (is_written_by(instruction, pointer))
        claim_bytes(derivation,
                    is_reverse(derivation)
                        ? place.shadow
                        : pick_lane(derivation, derivation->builder, place.shadow, 0),
                    bytes);
    return place;
}
