/* The caller's arrays may overlap, so a later write to one counts against a library call's operand in
 * another. Two tests at run time can clear it, and so a loop that updates the caller's vector need not
 * copy its matrix: of the ranges, if that of the write is known already, and of the shadows. */
#include "plugin/generate/rule_calls.h"

#include "access/hull.h"
#include "plugin/generate/keep.h"
#include "rules/described.h"

typedef struct {
    Derivation *derivation;
    Builder builder; /* before the call */
    Value call, pointer;
    Value bytes; /* from the pointer on; null if the rule does not say */
    const Cells *cells;
} Operand;

/* Ranges. */

/* Null unless it is the same wherever it is used, and can be computed before the call. */
static Value before_call(const Operand *own, Value value) {
    Forecast early = {own->derivation->program, own->call, true};
    return can_forecast(early, value)
               ? LLVMBuildFreeze(own->builder, forecast(early, own->builder, value), "")
               : NULL;
}

/* How many bytes it will write through that operand, or null. */
static Value forecast_bytes(const Operand *own, Value writer, unsigned index) {
    if (LLVMIsAStoreInst(writer))
        return build_i64(own->derivation, accessed_bytes(writer));
    if (!is_library_call(writer)) {
        Value factors[2];
        Value size = size_operands(writer, factors) == 1 ? before_call(own, factors[0]) : NULL;
        return size ? LLVMBuildZExtOrBitCast(own->builder, size, LLVMTypeOf(own->bytes), "") : NULL;
    }
    Value *early = arena_array(own->derivation->arena, Value, operand_count(writer));
    for (unsigned i = 0; i < operand_count(writer); i++) {
        early[i] = before_call(own, operand(writer, i));
        if (!early[i])
            return NULL;
    }
    Value extent = build_operand_bytes(own->derivation, writer, index);
    for (unsigned i = 0; extent && i < operand_count(writer); i++)
        LLVMSetOperand(extent, i + 1, early[i]);
    return extent;
}

static Value build_ranges_differ(const Operand *own, Value writer, unsigned index) {
    const Routine *routine = routine_of(own->derivation->program, function_of(own->call));
    Value target =
        own->bytes && routine->runs_once ? before_call(own, operand(writer, index)) : NULL;
    Value bytes = target ? forecast_bytes(own, writer, index) : NULL;
    if (!bytes)
        return NULL;
    Interval read = {own->pointer, build_offset(own->builder, own->pointer, own->bytes)};
    return build_are_apart(own->builder, read,
                           (Interval){target, build_offset(own->builder, target, bytes)});
}

/* Shadows. */

static bool has_callers_shadow(const Derivation *derivation, Value pointer) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (target->object->is_mapped || !caller_sees_shadow(target->object))
            return false;
    return needs_shadow(derivation->activity, pointer) && !is_interleaved(derivation, pointer);
}

/* The one parameter of the call's function whose memory holds all the cells, or null. */
static Value parameter_behind(const Operand *own, const Cells *cells) {
    const Object *object = cells->at[0]->object;
    vec_each (cell, cells)
        if ((*cell)->object != object)
            return NULL;
    Value origin = object->origin;
    bool is_parameter = origin && LLVMIsAArgument(origin) &&
                        function_of(origin) == function_of(own->call) &&
                        object_of(own->derivation->types, origin) == object;
    return is_parameter ? origin : NULL;
}

/* Shadows overlap exactly as their primals do, so two arrays are apart if their shadows lie at
 * different distances. A constant, which is its own shadow, has made no such promise. */
static Value build_shadows_differ(const Operand *own, const Cells *written) {
    Builder builder = own->builder;
    Value parameter = parameter_behind(own, written);
    if (!parameter || !has_callers_shadow(own->derivation, parameter) ||
        !has_callers_shadow(own->derivation, own->pointer))
        return NULL;
    position_before(builder, own->call);
    Value first = bytes_between(builder, own->pointer,
                                first_shadow(own->derivation, builder, own->pointer, own->call));
    Value second = bytes_between(builder, parameter,
                                 first_shadow(own->derivation, builder, parameter, own->call));
    Value are_active = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, first, ""),
                                    LLVMBuildIsNotNull(builder, second, ""), "");
    return LLVMBuildAnd(builder, are_active, LLVMBuildICmp(builder, LLVMIntNE, first, second, ""),
                        "");
}

/* Both. */

static Value either(const Operand *own, Value a, Value b) {
    Value never = LLVMConstNull(LLVMInt1TypeInContext(context_of(own->call)));
    return LLVMBuildOr(own->builder, a ? a : never, b ? b : never, "");
}

static Value build_misses(const Operand *own, Value writer) {
    const Derivation *derivation = own->derivation;
    if (function_of(writer) != function_of(own->call) ||
        !(is_library_call(writer) || is_write(operation_of(derivation->program, writer))))
        return either(
            own, build_shadows_differ(own, &access_of(derivation->types, writer)->written), NULL);
    Value all = constant_true(context_of(writer));
    MemoryOperands others = memory_operands(derivation->types, writer);
    vec_each (other, &others) {
        if (!other->is_written ||
            !may_share_memory(derivation->overwrites, own->cells, other->cells))
            continue;
        Value by_shadows = build_shadows_differ(own, other->cells);
        all = LLVMBuildAnd(own->builder, all,
                           either(own, by_shadows, build_ranges_differ(own, writer, other->index)),
                           "");
    }
    return all;
}

Value build_is_overwritten(Derivation *derivation, Value call, unsigned index) {
    enum { MOST_ALIASING_WRITES = 32 };
    Builder builder = derivation->builder;
    Value lasts = constant_true(derivation->unit->context);
    Values may_alias_writes = {0};
    if (!argument_lasts_except(derivation->overwrites, call, index, &may_alias_writes) ||
        may_alias_writes.count > MOST_ALIASING_WRITES)
        return constant_true(derivation->unit->context);
    const Access *access = &access_of(derivation->types, call)->of_argument[index];
    Operand own = {.derivation = derivation,
                   .builder = builder,
                   .call = call,
                   .pointer = operand(call, index),
                   .bytes =
                       may_alias_writes.count ? build_operand_bytes(derivation, call, index) : NULL,
                   .cells = access->read.count ? &access->read : &access->written};
    vec_each (write, &may_alias_writes)
        lasts = LLVMBuildAnd(builder, lasts, build_misses(&own, *write), "");
    return LLVMBuildNot(builder, lasts, "");
}
