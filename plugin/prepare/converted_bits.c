/* An integer may hold a float that its function never has as one, as after `memcpy` from an array. If it
 * only becomes a number, as in `(double)bits`, nothing there shows what it is. The analyses know: so each
 * such conversion is traced back to where the integers enter the function, those are written as casts of
 * floats, and float_bits.c finds the slope. */
#include "plugin/prepare/copy.h"

#include "activity/roundings.h"
#include "plugin/prepare/provenance.h"

/* The one type of the floats that an integer is or is a part of, or null. */
static Type float_behind(const TypeFacts *types, Value integer) {
    Kinds kinds = kinds_of(types, integer);
    if (LLVMIsALoadInst(integer) && (kinds == KIND_FRAGMENT || kinds & KIND_UNKNOWN))
        kinds = declared_element(targets_of(types, operand(integer, 0)));
    return kinds == KIND_FLOAT || kinds == KIND_DOUBLE ? sole_float_type(context_of(integer), kinds)
                                                       : NULL;
}

static bool loads_high_word(const TypeFacts *types, Value load) {
    if (!LLVMIsALoadInst(load) || !is_plain_access(load) || integer_width(load) != 32)
        return false;
    vec_each (target, targets_of(types, operand(load, 0)))
        if (target->position.stride % 8 || modulo(target->position.anchor, 8) != 4)
            return false;
    return true;
}

/* The same integer, computed from a float; or null. */
static Value build_from_float(Builder builder, const TypeFacts *types, Value integer) {
    Context context = context_of(integer);
    Type real = float_behind(types, integer), type = LLVMTypeOf(integer);
    position_after(builder, integer);
    if (real && float_width(real) == integer_width(integer))
        return LLVMBuildBitCast(builder, LLVMBuildBitCast(builder, integer, real, ""), type, "");
    if (!real || float_width(real) != 64 || !loads_high_word(types, integer))
        return NULL;
    Value whole = LLVMBuildLoad2(
        builder, real, build_offset(builder, operand(integer, 0), constant_i64(context, -4)), "");
    LLVMSetAlignment(whole, 1);
    Value bits = LLVMBuildBitCast(builder, whole, LLVMInt64TypeInContext(context), "");
    return LLVMBuildTrunc(builder, LLVMBuildLShr(builder, bits, constant_i64(context, 32), ""),
                          type, "");
}

static void find_entries(const Activity *activity, Value integer, Set *seen, Values *entries) {
    if (!is_varied(activity, integer) || !set_add(activity->arena, seen, integer))
        return;
    if (is_computed(integer))
        for (unsigned i = 0; i < operand_count(integer); i++)
            find_entries(activity, operand(integer, i), seen, entries);
    else if (integer_width(integer) && !LLVMIsACastInst(integer))
        vec_push(activity->arena, entries, integer);
}

bool expand_converted_bits(Unit *unit, const Activity *activity) {
    Arena *arena = activity->arena;
    Values entries = {0}, functions = {0};
    Set seen = {0};
    vec_each (conversion, &activity->program->instructions)
        if (is_conversion_to_float(*conversion) && is_useful(activity, *conversion))
            find_entries(activity, operand(*conversion, 0), &seen, &entries);
    vec_each (integer, &entries) {
        Values users = users_of(arena, *integer);
        Value cast = build_from_float(unit->builder, activity->types, *integer);
        if (!cast)
            continue;
        vec_each (user, &users)
            replace_operand(*user, *integer, cast);
        add_once(arena, &functions, function_of(cast));
    }
    vec_each (function, &functions)
        expand_bit_idioms(unit, *function);
    return functions.count > 0;
}
