/* `AD_UNROUNDED(f)` gives the roundings in `f` the slope 1.
 *
 * Each integer that is computed from one gets a *twin*: a `double` of the same value, computed alike, which
 * carries its derivative. A conversion back takes the twin's derivative. Twins pass between functions as
 * further arguments. In memory a twin has no value, only a derivative, in the shadow of its integer:
 * a ghost store puts it there, and a load of the same bytes as a float finds it. So the generators need to
 * know nothing of this, and it holds at every order. */
#include "plugin/prepare/copy.h"

#include "activity/roundings.h"
#include "ir/metadata.h"
#include "rules/operators.h"

static const char marker_name[] = "__ad_unrounded";

/* Simplification leaves the marker alone, wherever it inlines it to. */
static Value build_marker(Builder builder, Value integer, Value number) {
    Context context = builder_context(builder);
    Value arguments[] = {
        LLVMBuildSExtOrBitCast(builder, integer, LLVMInt64TypeInContext(context), ""),
        LLVMBuildFPCast(builder, number, LLVMDoubleTypeInContext(context), "")};
    Value marker = build_named_call(builder, marker_name, LLVMTypeOf(arguments[0]), arguments, 2);
    mark_pure(marker);
    return LLVMBuildTruncOrBitCast(builder, marker, LLVMTypeOf(integer), "");
}

void mark_roundings(Builder builder, Value function) {
    each_instruction (rounding, function) {
        Type type = LLVMTypeOf(rounding);
        if (!is_rounding(rounding) || is_vector(type) ||
            (is_integer(type) && LLVMGetIntTypeWidth(type) > 64))
            continue;
        position_before(builder, rounding);
        Value number = operand(rounding, 0), whole = LLVMInstructionClone(rounding);
        LLVMSetOperand(whole, 0, build_stop(builder, number));
        LLVMInsertIntoBuilder(builder, whole);
        replace_instruction(rounding, is_float(type) ? build_with_value(builder, whole, number)
                                                     : build_marker(builder, whole, number));
    }
}

typedef struct {
    Copy *copy;
    Builder builder;
    const TypeFacts *types;
    Type real;
    Slice slice;
    Map twin_of;    /* by integer; by function, where it puts that of its result */
    Map widened_of; /* by function: the one with parameters for twins */
} Twins;

static bool is_in_slice(const Twins *twins, Value value) {
    return set_has(&twins->slice.values, value);
}

/* LLVM's integers have no sign, but some operations tell it. No count needs the top bit of 64. */
static bool takes_unsigned(Value user) {
    LLVMOpcode opcode = opcode_of(user);
    return opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMLShr || opcode == LLVMUIToFP ||
           opcode == LLVMZExt;
}

static bool is_unsigned(Value integer) {
    if (LLVMGetIntTypeWidth(LLVMTypeOf(integer)) >= 64)
        return false;
    if (!LLVMIsAConstant(integer))
        each_use (use, integer)
            if (takes_unsigned(LLVMGetUser(use)))
                return true;
    return takes_unsigned(integer);
}

static Value as_number(const Twins *twins, Value integer) {
    return (is_unsigned(integer) ? LLVMBuildUIToFP : LLVMBuildSIToFP)(twins->builder, integer,
                                                                      twins->real, "");
}

static Value twin_of(const Twins *twins, Value integer) {
    Value twin = map_get(&twins->twin_of, integer);
    return twin ? twin : as_number(twins, integer);
}

/* A quotient that is multiplied by its divisor again is a rounding of its own, to a multiple. */
static bool counts_multiples_of(Value count, Value step) {
    switch (LLVMIsAInstruction(count) ? opcode_of(count) : 0) {
    case LLVMSDiv:
    case LLVMUDiv:
        return operand(count, 1) == step;
    case LLVMAdd:
    case LLVMSub:
        return LLVMIsAConstant(operand(count, 1)) && counts_multiples_of(operand(count, 0), step);
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
        return counts_multiples_of(operand(count, 0), step);
    default:
        return false;
    }
}

static Value build_factor(const Twins *twins, Value product, unsigned index) {
    Value factor = operand(product, index);
    return (counts_multiples_of(factor, operand(product, 1 - index)) ? as_number : twin_of)(twins,
                                                                                            factor);
}

static Value build_power_of_two(const Twins *twins, Value exponent) {
    return as_number(
        twins,
        LLVMBuildShl(twins->builder, LLVMConstInt(LLVMTypeOf(exponent), 1, false), exponent, ""));
}

/* `min`, `max` and `abs` give one operand, or its negative. */
static Value build_chosen(const Twins *twins, Value call) {
    Builder builder = twins->builder;
    Value first = operand(call, 0), twin = twin_of(twins, first);
    bool is_absolute = has_trait(twins->types->program, call, TRAIT_ABSOLUTE);
    if (!is_absolute &&
        (operand_count(call) != 2 || LLVMTypeOf(operand(call, 1)) != LLVMTypeOf(call)))
        return NULL;
    return LLVMBuildSelect(
        builder, LLVMBuildICmp(builder, LLVMIntEQ, call, first, ""), twin,
        is_absolute ? LLVMBuildFNeg(builder, twin, "") : twin_of(twins, operand(call, 1)), "");
}

/* Something with the derivative of the result. Null for masks, which have none. */
static Value build_like(const Twins *twins, Value integer) {
    Builder builder = twins->builder;
    Value a = operand(integer, 0), b = operand_count(integer) > 1 ? operand(integer, 1) : NULL;
    switch (opcode_of(integer)) {
    case LLVMAdd:
        return LLVMBuildFAdd(builder, twin_of(twins, a), twin_of(twins, b), "");
    case LLVMSub:
        return LLVMBuildFSub(builder, twin_of(twins, a), twin_of(twins, b), "");
    case LLVMMul:
        return LLVMBuildFMul(builder, build_factor(twins, integer, 0),
                             build_factor(twins, integer, 1), "");
    case LLVMSDiv:
    case LLVMUDiv:
        return LLVMBuildFDiv(builder, twin_of(twins, a), twin_of(twins, b), "");
    case LLVMSRem:
    case LLVMURem: {
        Value quotient =
            LLVMBuildBinOp(builder, opcode_of(integer) == LLVMSRem ? LLVMSDiv : LLVMUDiv, a, b, "");
        return LLVMBuildFSub(
            builder, twin_of(twins, a),
            LLVMBuildFMul(builder, as_number(twins, quotient), twin_of(twins, b), ""), "");
    }
    case LLVMShl:
        return LLVMBuildFMul(builder, twin_of(twins, a), build_power_of_two(twins, b), "");
    case LLVMAShr:
    case LLVMLShr:
        return LLVMBuildFDiv(builder, twin_of(twins, a), build_power_of_two(twins, b), "");
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMFreeze:
        return twin_of(twins, a);
    case LLVMSelect:
        return LLVMBuildSelect(builder, a, twin_of(twins, b), twin_of(twins, operand(integer, 2)),
                               "");
    case LLVMCall:
        return has_trait(twins->types->program, integer, TRAIT_UNROUNDED)
                   ? b
                   : build_chosen(twins, integer);
    default:
        return NULL;
    }
}

/* Memory. */

/* The float that is as large as what an access moves, or null. */
static Type slot_type(Value access) {
    int64_t bytes = accessed_bytes(access);
    Context context = context_of(access);
    return bytes == 8   ? LLVMDoubleTypeInContext(context)
           : bytes == 4 ? LLVMFloatTypeInContext(context)
                        : NULL;
}

/* One that may be an address or the bits of a float keeps what it has. */
static bool is_mere_integer(const Twins *twins, Value access, Value integer) {
    if (!slot_type(access) || kinds_of(twins->types, integer) & KINDS_FLOATING)
        return false;
    vec_each (target, targets_of(twins->types, integer))
        if (target->object != twins->types->universal)
            return false;
    set_metadata(access, MERE_INTEGER, LLVMMDNodeInContext2(context_of(access), NULL, 0));
    return true;
}

/* It is volatile, so that it is never given the integer's bits, and its own value goes nowhere. */
static Value load_twin(const Twins *twins, Value load) {
    if (!is_mere_integer(twins, load, load))
        return NULL;
    Value found = LLVMBuildLoad2(twins->builder, slot_type(load), operand(load, 0), "");
    LLVMSetAlignment(found, LLVMGetAlignment(load));
    LLVMSetVolatile(found, true);
    return LLVMBuildFPCast(twins->builder,
                           build_with_value(twins->builder, LLVMConstNull(slot_type(load)), found),
                           twins->real, "");
}

static void store_twin(const Twins *twins, Value store) {
    Value integer = operand(store, 0);
    if (!is_integer(LLVMTypeOf(integer)) || !touches_slice(twins->types, &twins->slice, store) ||
        !is_mere_integer(twins, store, integer))
        return;
    position_after(twins->builder, store);
    build_twin_store(
        twins->builder, store,
        LLVMBuildFPCast(twins->builder, twin_of(twins, integer), slot_type(store), ""));
}

/* Functions. */

static void widen_function(Twins *twins, Value function) {
    Arena *arena = twins->copy->unit->arena;
    Types types = {0};
    unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count; i++)
        vec_push(arena, &types, LLVMTypeOf(LLVMGetParam(function, i)));
    Values carried = {0};
    for (unsigned i = 0; i <= count; i++) {
        Value integer = i < count ? LLVMGetParam(function, i) : function;
        if (!is_in_slice(twins, integer))
            continue;
        vec_push(arena, &carried, integer);
        vec_push(arena, &types, i < count ? twins->real : pointer_type(context_of(function)));
    }
    if (!carried.count)
        return;
    Value widened = function_like(function, result_type(function), &types);
    map_set(arena, &twins->widened_of, function, widened);
    for (unsigned i = 0; i < carried.count; i++)
        map_set(arena, &twins->twin_of, carried.at[i], LLVMGetParam(widened, count + i));
}

/* Returns the twin of the result, or null. The old call goes when all twins are made. */
static Value widen_call(Twins *twins, Value call, Map *replacement_of) {
    Unit *unit = twins->copy->unit;
    Value callee = callee_of(call);
    Values arguments = {0};
    position_before(twins->builder, call);
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_push(unit->arena, &arguments, operand(call, i));
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_in_slice(twins, LLVMGetParam(callee, i)))
            vec_push(unit->arena, &arguments, twin_of(twins, operand(call, i)));
    Value slot =
        is_in_slice(twins, callee) ? build_entry_alloca(twins->builder, twins->real) : NULL;
    if (slot)
        vec_push(unit->arena, &arguments, slot);
    map_set(unit->arena, replacement_of, call,
            build_call_like(unit, call, map_get(&twins->widened_of, callee), &arguments));
    return slot ? load_slot(twins->builder, slot) : NULL;
}

static Value build_twin(Twins *twins, Value integer) {
    Builder builder = twins->builder;
    if (LLVMIsAPHINode(integer)) {
        position_before(builder, integer);
        return LLVMBuildPhi(builder, twins->real, "");
    }
    position_after(builder, integer);
    Value like = LLVMIsALoadInst(integer) ? load_twin(twins, integer) : build_like(twins, integer);
    return like ? build_with_value(builder, as_number(twins, integer), like) : NULL;
}

static void convert_back(const Twins *twins, Value conversion, Map *replacement_of) {
    Builder builder = twins->builder;
    position_before(builder, conversion);
    Value number = LLVMInstructionClone(conversion);
    LLVMInsertIntoBuilder(builder, number);
    Value twin =
        LLVMBuildFPCast(builder, twin_of(twins, operand(conversion, 0)), LLVMTypeOf(number), "");
    map_set(twins->copy->unit->arena, replacement_of, conversion,
            build_with_value(builder, number, twin));
}

static void add_twins_for(Twins *twins, Value instruction, Map *replacement_of) {
    Arena *arena = twins->copy->unit->arena;
    Value callee = private_callee(instruction), function = function_of(instruction);
    if (callee && map_get(&twins->widened_of, callee))
        map_set(arena, &twins->twin_of, instruction,
                widen_call(twins, instruction, replacement_of));
    else if (is_in_slice(twins, instruction))
        map_set(arena, &twins->twin_of, instruction, build_twin(twins, instruction));
    else if (LLVMIsAStoreInst(instruction))
        store_twin(twins, instruction);
    else if (is_conversion_to_float(instruction) && is_in_slice(twins, operand(instruction, 0)))
        convert_back(twins, instruction, replacement_of);
    if (LLVMIsAReturnInst(instruction) && map_get(&twins->twin_of, function)) {
        position_before(twins->builder, instruction);
        LLVMBuildStore(twins->builder, twin_of(twins, operand(instruction, 0)),
                       map_get(&twins->twin_of, function));
    }
}

static void connect_twin_phi(const Twins *twins, Value phi) {
    Value twin = map_get(&twins->twin_of, phi);
    Map from_block = {0};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Block from = LLVMGetIncomingBlock(phi, i);
        position_before(twins->builder, LLVMGetBasicBlockTerminator(from));
        if (!map_get(&from_block, from))
            map_set(twins->copy->unit->arena, &from_block, from,
                    twin_of(twins, LLVMGetIncomingValue(phi, i)));
        LLVMAddIncoming(twin, (Value[]){map_get(&from_block, from)}, &from, 1);
    }
}

/* Those on the way to `abort` too. An outer derivative whose copy is half built still needs its own. */
static void drop_markers(const Copy *copy, Value marker) {
    each_use (use, marker) {
        Value call = LLVMGetUser(use), function = function_of(call);
        if (!is_private(function) || has_value(&copy->functions, function))
            replace_instruction(call, operand(call, 0));
    }
}

bool add_twins(Copy *copy, const TypeFacts *types) {
    const Program *program = types->program;
    Value marker = LLVMGetNamedFunction(copy->unit->module, marker_name);
    if (!marker)
        return false;
    Values seeds = {0};
    vec_each (call, &program->instructions)
        if (has_trait(program, *call, TRAIT_UNROUNDED))
            vec_push(program->arena, &seeds, *call);
    Twins twins = {copy, copy->unit->builder, types, LLVMDoubleTypeInContext(copy->unit->context),
                   .slice = slice_forward(types, &seeds)};
    vec_each (routine, &program->routines)
        if ((*routine)->function != copy->root)
            widen_function(&twins, (*routine)->function);
    Map replacement_of = {0};
    vec_each (instruction, &program->instructions)
        add_twins_for(&twins, *instruction, &replacement_of);
    vec_each (phi, &program->instructions)
        if (LLVMIsAPHINode(*phi) && is_in_slice(&twins, *phi))
            connect_twin_phi(&twins, *phi);
    vec_each (instruction, &program->instructions)
        if (map_get(&replacement_of, *instruction))
            replace_instruction(*instruction, map_get(&replacement_of, *instruction));
    drop_markers(copy, marker);
    vec_each (function, &copy->functions) {
        Value old = *function, widened = map_get(&twins.widened_of, old);
        if (widened) {
            move_function(old, widened);
            forget_function(copy, old);
            LLVMDeleteFunction(old);
            *function = widened;
        }
        run_passes(*function, "adce");
    }
    return seeds.count > 0;
}
