#include "plugin/generate/contexts/mapped.h"

#include "plugin/generate/contexts/untyped.h"

Value call_map(const Derivation *derivation, Builder builder, const char *name, Value *arguments) {
    return runtime_call(&derivation->session->runtime, builder, name, arguments);
}

static Value converted(Builder builder, Value value, Type type) {
    if (is_pointer(LLVMTypeOf(value)) == is_pointer(type))
        return value;
    return (is_pointer(type) ? LLVMBuildIntToPtr : LLVMBuildPtrToInt)(builder, value, type, "");
}

Value find_direction(const Derivation *derivation, Builder builder, Value tape, Value pointer,
                     unsigned lane) {
    Context context = derivation->unit->context;
    Value arguments[] = {tape, converted(builder, pointer, pointer_type(context)),
                         constant_i64(context, lane)};
    return converted(builder, call_map(derivation, builder, "__ad_map_find", arguments),
                     LLVMTypeOf(pointer));
}

Shadows find_in_map(const Derivation *derivation, Builder builder, Value tape, Value pointer) {
    Shadows shadows = new_shadows(derivation);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        shadows[lane] = find_direction(derivation, builder, tape, pointer, lane);
    return shadows;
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

void find_missing_shadows(Derivation *derivation, Body *body, Value pointer, Shadows shadows) {
    Builder builder = derivation->builder;
    if (!may_be_mapped(derivation->activity, pointer))
        return;
    Shadows found = find_in_map(derivation, builder, body->tape, pointer);
    /* Nothing clears the shadow of a pointer that is overwritten with zeros by another type. */
    Value is_missing = shadows[0] == pointer
                           ? constant_true(derivation->unit->context)
                           : LLVMBuildOr(builder, LLVMBuildIsNull(builder, shadows[0], ""),
                                         LLVMBuildIsNull(builder, pointer, ""), "");
    if (shadows[0] != pointer && starts_as_own_shadow(derivation, pointer))
        is_missing = LLVMBuildOr(builder, is_missing,
                                 LLVMBuildICmp(builder, LLVMIntEQ, shadows[0], pointer, ""), "");
    for (unsigned lane = 0; lane < derivation->width; lane++)
        shadows[lane] = LLVMIsAConstant(is_missing)
                            ? found[lane]
                            : LLVMBuildSelect(builder, is_missing, found[lane], shadows[lane], "");
}

Shadows unless_mapped(Derivation *derivation, Value pointer, Shadows shadows) {
    Builder builder = derivation->builder;
    if (!may_be_mapped(derivation->activity, pointer))
        return shadows;
    Value first = converted(builder, shadows[0], pointer_type(derivation->unit->context));
    Value is_mapped =
        LLVMBuildIsNotNull(builder, call_map(derivation, builder, "__ad_map_holds", &first), "");
    Shadows others = new_shadows(derivation);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        others[lane] = LLVMBuildSelect(builder, is_mapped, pointer, shadows[lane], "");
    return others;
}

/* It is a fill of far more bytes than were ever used. */
bool mirror_wipe(Derivation *derivation, Builder builder, Value instruction) {
    if (!has_trait(derivation->program, instruction, TRAIT_WIPES))
        return false;
    Shadows shadows = shadows_of(derivation, operand(instruction, 0), instruction);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        call_map(derivation, builder, "__ad_map_wipe",
                 (Value[]){shadows[lane], operand(instruction, 1)});
        clear_marks(derivation, builder, instruction, shadows[lane], operand(instruction, 1));
    }
    return true;
}
