/* The caller's arrays may overlap, so a later write to one counts against a library call's operand in
 * another. Two tests at run time can clear it, and so a loop that updates the caller's vector need not
 * copy its matrix: of the ranges, if that of the write is known already, and of the shadows. */
#include "plugin/generate/rule_calls.h"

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

static bool is_harmless(Value value) {
    LLVMOpcode opcode = opcode_of(value);
    return LLVMIsACastInst(value) || opcode == LLVMGetElementPtr || opcode == LLVMAdd ||
           opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl || opcode == LLVMICmp ||
           opcode == LLVMSelect;
}

/* Whether a value is the same wherever it is used, and can be computed before the call. */
static bool can_forecast(const Operand *own, Value value, unsigned depth) {
    if (is_settled(own, value))
        return true;
    if (!depth || !is_harmless(value))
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

static Value forecast_extent(const Operand *own, Value writer, unsigned index) {
    Arena *arena = own->derivation->arena;
    Value rule = rules_of(own->derivation, writer)->extent;
    if (!rule)
        return NULL;
    Values arguments = {0};
    vec_push(arena, &arguments, LLVMConstInt(LLVMTypeOf(LLVMGetParam(rule, 0)), index, false));
    for (unsigned i = 0; i < operand_count(writer); i++) {
        if (!can_forecast(own, operand(writer, i), DEEPEST_FORECAST))
            return NULL;
        vec_push(arena, &arguments, forecast(own, operand(writer, i)));
    }
    return build_call(own->builder, rule, arguments.at, arguments.count);
}

/* How many bytes it will write through that operand, or null. */
static Value forecast_bytes(const Operand *own, Value writer, unsigned index) {
    if (LLVMIsAStoreInst(writer))
        return constant_i64(context_of(writer), accessed_bytes(writer));
    if (is_library_call(writer))
        return forecast_extent(own, writer, index);
    Value factors[2];
    if (size_operands(writer, factors) != 1 || !can_forecast(own, factors[0], DEEPEST_FORECAST))
        return NULL;
    return LLVMBuildZExtOrBitCast(own->builder, forecast(own, factors[0]), LLVMTypeOf(own->bytes),
                                  "");
}

static Value build_ends_before(Builder builder, Value start, Value bytes, Value other) {
    Value end = LLVMBuildGEP2(builder, LLVMInt8TypeInContext(builder_context(builder)), start,
                              &bytes, 1, "");
    return LLVMBuildICmp(builder, LLVMIntULE, end, other, "");
}

static Value build_ranges_differ(const Operand *own, Value writer, unsigned index) {
    const Routine *routine = routine_of(own->derivation->program, function_of(own->call));
    Value target = operand(writer, index);
    bool is_known = own->bytes && routine->runs_once && can_forecast(own, target, DEEPEST_FORECAST);
    Value bytes = is_known ? forecast_bytes(own, writer, index) : NULL;
    if (!bytes)
        return NULL;
    target = forecast(own, target);
    return LLVMBuildOr(own->builder,
                       build_ends_before(own->builder, own->pointer, own->bytes, target),
                       build_ends_before(own->builder, target, bytes, own->pointer), "");
}

/* Shadows. */

static bool has_callers_shadow(const Derivation *derivation, Value pointer) {
    vec_each (target, targets_of(derivation->types, pointer))
        if (target->object->is_mapped || !caller_sees_shadow(target->object))
            return false;
    return needs_shadow(derivation->activity, pointer) && !is_interleaved(derivation, pointer);
}

static Value build_shadow_distance(const Operand *own, Value pointer) {
    position_before(own->builder, own->call);
    Value shadow = first_shadow(own->derivation, own->builder, pointer, own->call);
    return LLVMBuildPtrDiff2(own->builder, LLVMInt8TypeInContext(context_of(own->call)), shadow,
                             pointer, "");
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
    Value first = build_shadow_distance(own, own->pointer);
    Value second = build_shadow_distance(own, parameter);
    Value are_active = LLVMBuildAnd(builder, LLVMBuildIsNotNull(builder, first, ""),
                                    LLVMBuildIsNotNull(builder, second, ""), "");
    return LLVMBuildAnd(builder, are_active, LLVMBuildICmp(builder, LLVMIntNE, first, second, ""),
                        "");
}

/* Both. */

/* The cells that it writes through that operand, or null. */
static const Cells *written_through(const Operand *own, Value writer, unsigned index) {
    const Access *access = access_of(own->derivation->types, writer);
    if (is_library_call(writer))
        return &access->of_argument[index].written;
    return operand(writer, index) == accessed_pointer(writer) ? &access->written : NULL;
}

static bool writes_through_operands(const Operand *own, Value writer) {
    Operation operation = operation_of(own->derivation->program, writer);
    return is_library_call(writer) || is_write(operation);
}

static Value either(const Operand *own, Value a, Value b) {
    Value never = LLVMConstNull(LLVMInt1TypeInContext(context_of(own->call)));
    return LLVMBuildOr(own->builder, a ? a : never, b ? b : never, "");
}

static Value build_misses(const Operand *own, Value writer) {
    const Derivation *derivation = own->derivation;
    if (function_of(writer) != function_of(own->call) || !writes_through_operands(own, writer))
        return either(
            own, build_shadows_differ(own, &access_of(derivation->types, writer)->written), NULL);
    Value all = constant_true(context_of(writer));
    for (unsigned i = 0; i < operand_count(writer); i++) {
        const Cells *written = written_through(own, writer, i);
        if (!written || !may_share_memory(derivation->overwrites, own->cells, written))
            continue;
        Value by_shadows = build_shadows_differ(own, written);
        all = LLVMBuildAnd(own->builder, all,
                           either(own, by_shadows, build_ranges_differ(own, writer, i)), "");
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
                   .bytes = may_alias_writes.count
                                ? build_argument_extent(derivation->session, builder, call, index)
                                : NULL,
                   .cells = access->read.count ? &access->read : &access->written};
    vec_each (write, &may_alias_writes)
        lasts = LLVMBuildAnd(builder, lasts, build_misses(&own, *write), "");
    return LLVMBuildNot(builder, lasts, "");
}

Value build_argument_extent(const Session *session, Builder builder, Value call, unsigned index) {
    Arena *arena = session->unit->arena;
    Value extent = user_rules_of(session, callee_of(call))->extent;
    if (!extent)
        return NULL;
    Values arguments = {0};
    vec_push(arena, &arguments,
             LLVMConstInt(LLVMInt32TypeInContext(session->unit->context), index, false));
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(arena, &arguments, operand(call, i));
    return build_call(builder, extent, arguments.at, arguments.count);
}
