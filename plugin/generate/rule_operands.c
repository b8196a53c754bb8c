/* The caller's arrays may overlap, so a later write to one counts against a library call's operand in
 * another. Two tests at run time can clear it, and so a loop that updates the caller's vector need not
 * copy its matrix: of the ranges, if that of the write is known already, and of the shadows. */
#include "plugin/generate/rule_calls.h"

#include "access/hull.h"
#include "plugin/generate/keep.h"
#include "rules/described.h"

enum { DEEPEST_FORECAST = 8 };

typedef struct {
    Derivation *derivation;
    Builder builder; /* before the call */
    Value call, pointer;
    Value bytes; /* from the pointer on; null if the rule does not say */
    const Cells *cells;
} Operand;

/* Ranges. */

static bool is_settled(const Operand *own, Value value) {
    const Program *program = own->derivation->program;
    if (!LLVMIsAInstruction(value))
        return true;
    const BlockInfo *first = info_of(program, block_of(value));
    const BlockInfo *second = info_of(program, block_of(own->call));
    return is_in_program(program, value) && first && second && !first->loop &&
           dominates(first, second) && step_of(program, value) < step_of(program, own->call);
}

/* Whether a value is the same wherever it is used, and can be computed before the call. */
static bool can_forecast(const Operand *own, Value value, unsigned depth) {
    if (is_settled(own, value))
        return true;
    LLVMOpcode opcode = opcode_of(value);
    bool is_pure = LLVMIsACastInst(value) || opcode == LLVMGetElementPtr || opcode == LLVMAdd ||
                   opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl ||
                   opcode == LLVMICmp || opcode == LLVMSelect;
    if (!depth || !is_pure)
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (!can_forecast(own, operand(value, i), depth - 1))
            return false;
    return true;
}

static Value forecast(const Operand *own, Value value) {
    if (is_settled(own, value))
        return value;
    Value copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < operand_count(value); i++)
        LLVMSetOperand(copy, i, forecast(own, operand(value, i)));
    LLVMInsertIntoBuilder(own->builder, copy);
    return LLVMBuildFreeze(own->builder, copy, "");
}

/* How many bytes it will write through that operand, or null. */
static Value forecast_bytes(const Operand *own, Value writer, unsigned index) {
    if (LLVMIsAStoreInst(writer))
        return constant_i64(context_of(writer), accessed_bytes(writer));
    if (!is_library_call(writer)) {
        Value factors[2];
        if (size_operands(writer, factors) != 1 || !can_forecast(own, factors[0], DEEPEST_FORECAST))
            return NULL;
        return LLVMBuildZExtOrBitCast(own->builder, forecast(own, factors[0]),
                                      LLVMTypeOf(own->bytes), "");
    }
    for (unsigned i = 0; i < operand_count(writer); i++)
        if (!can_forecast(own, operand(writer, i), DEEPEST_FORECAST))
            return NULL;
    Value extent = build_operand_bytes(own->derivation, writer, index);
    if (!extent)
        return NULL;
    position_before(own->builder, extent);
    for (unsigned i = 0; i < operand_count(writer); i++)
        LLVMSetOperand(extent, i + 1, forecast(own, operand(writer, i)));
    position_before(own->builder, own->call);
    return extent;
}

static Value build_ranges_differ(const Operand *own, Value writer, unsigned index) {
    const Routine *routine = routine_of(own->derivation->program, function_of(own->call));
    Value target = operand(writer, index);
    bool is_known = own->bytes && routine->runs_once && can_forecast(own, target, DEEPEST_FORECAST);
    Value bytes = is_known ? forecast_bytes(own, writer, index) : NULL;
    if (!bytes)
        return NULL;
    target = forecast(own, target);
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
