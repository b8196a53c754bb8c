/* The map gives a shadow for any address. It is asked where a pointer enters the function without one: as an argument,
 * a global or an allocation that is mapped, or from memory in whose shadow nobody has stored a pointer. */
#include "plugin/generate/untyped.h"

static Value converted(Builder builder, Value value, Type type) {
    if (is_pointer(LLVMTypeOf(value)) == is_pointer(type))
        return value;
    return (is_pointer(type) ? LLVMBuildIntToPtr : LLVMBuildPtrToInt)(builder, value, type, "");
}

Value find_in_map(Derivation *derivation, Builder builder, Value tape, Value pointer) {
    Value arguments[] = {tape, converted(builder, pointer, LLVMTypeOf(tape)),
                         lane_index(derivation, builder)};
    return converted(builder, call_runtime(derivation, builder, "__ad_map_find", arguments),
                     LLVMTypeOf(pointer));
}

/* A pointer that is its own shadow is constant if the program stored it so. The shadows of globals
 * and the caller's start out that way, too. */
static bool starts_as_own_shadow(const Derivation *derivation, Value load) {
    if (!derivation->activity->holds_constants)
        return !may_be_constant(derivation->activity, load);
    vec_each (cell, &access_of(derivation->types, load)->read)
        if (!is_collapsed((*cell)->object) &&
            ((*cell)->object->kind == OBJECT_GLOBAL || caller_sees_shadow((*cell)->object)))
            return !derivation->activity->caller_passes_constants;
    return false;
}

Value or_from_map(Derivation *derivation, Body *body, Value pointer, Value shadow) {
    Builder builder = derivation->builder;
    if (!may_be_mapped(derivation->activity, pointer))
        return shadow;
    Value found = find_in_map(derivation, builder, body->tape, pointer);
    if (shadow == pointer || LLVMIsNull(shadow))
        return found;
    /* Nothing clears the shadow of a pointer that is overwritten with zeros by another type. */
    Value first = pick_lane(derivation, builder, shadow, 0);
    Value is_missing = LLVMBuildOr(builder, LLVMBuildIsNull(builder, first, ""),
                                   LLVMBuildIsNull(builder, pointer, ""), "");
    if (starts_as_own_shadow(derivation, pointer))
        is_missing = LLVMBuildOr(builder, is_missing,
                                 LLVMBuildICmp(builder, LLVMIntEQ, first, pointer, ""), "");
    return LLVMBuildSelect(builder, is_missing, found, shadow, "");
}

Value unless_mapped(Derivation *derivation, Value pointer, Value shadow) {
    Builder builder = derivation->builder;
    if (!may_be_mapped(derivation->activity, pointer))
        return shadow;
    Value first = converted(builder, pick_lane(derivation, builder, shadow, 0),
                            pointer_type(derivation->unit->context));
    Value is_mapped = build_runtime_call(derivation, "__ad_map_holds", &first);
    return LLVMBuildSelect(builder, LLVMBuildIsNotNull(builder, is_mapped, ""), pointer, shadow,
                           "");
}

/* It is a fill of far more bytes than were ever used. */
bool mirror_wipe(Derivation *derivation, Builder builder, Value instruction) {
    if (!has_trait(derivation->program, instruction, TRAIT_WIPES))
        return false;
    Value shadow = shadow_of(derivation, operand(instruction, 0), instruction);
    call_runtime(derivation, builder, "__ad_map_wipe", (Value[]){shadow, operand(instruction, 1)});
    clear_marks(derivation, builder, instruction, shadow, operand(instruction, 1));
    return true;
}
