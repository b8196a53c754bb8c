/* Forward mode: each active instruction is followed by its tangent. */
#include "plugin/generate/rule_calls.h"

#include "rules/described.h"

Value tangent_of(const Derivation *derivation, Value value) {
    return map_get(&derivation->tangent_of, value);
}

static Value tangent_or_zero(const Derivation *derivation, Value value) {
    return or_zero(derivation, tangent_of(derivation, value), LLVMTypeOf(value));
}

static Value operation_tangent(Derivation *derivation, Value instruction) {
    Builder builder = derivation->builder;
    position_after(builder, instruction);
    if (LLVMIsASelectInst(instruction))
        return LLVMBuildSelect(builder, operand(instruction, 0),
                               tangent_or_zero(derivation, operand(instruction, 1)),
                               tangent_or_zero(derivation, operand(instruction, 2)), "");
    if (moves_lanes(instruction)) {
        Value moved = LLVMInstructionClone(instruction);
        for (unsigned i = 0; move_passes(instruction, i); i++)
            LLVMSetOperand(moved, i, tangent_or_zero(derivation, operand(instruction, i)));
        LLVMInsertIntoBuilder(builder, moved);
        return moved;
    }
    Value sum = NULL;
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        Value tangent = tangent_of(derivation, operand(instruction, i));
        if (tangent && passes_derivative_of(derivation, instruction, i))
            sum = build_sum(derivation, builder, sum,
                            push_forward(derivation, instruction, i, tangent), instruction);
    }
    return sum;
}

static Value value_tangent(Derivation *derivation, Value instruction) {
    Builder builder = derivation->builder;
    Type type = LLVMTypeOf(instruction);
    position_before(builder, instruction);
    if (LLVMIsAPHINode(instruction))
        return LLVMBuildPhi(builder, derivative_type(derivation, type), "");
    if (LLVMIsALoadInst(instruction))
        return load_derivative(derivation, builder,
                               place_of(derivation, instruction, operand(instruction, 0)), type);
    if (called_routine(derivation->program, instruction))
        return LLVMBuildExtractValue(
            builder, map_get(&derivation->call_of, instruction),
            (unsigned)body_of(derivation, callee_of(instruction))->result.tangent, "");
    return operation_tangent(derivation, instruction);
}

/* Of an integer that is a float or a pointer, one of tangent and shadow is zero, or both are equal. An outer
 * derivative can follow a choice between them, but not an `or`. */
static Value with_shadow(Builder builder, Value tangent, Value shadow) {
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, shadow, ""), tangent, shadow, "");
}

static void store_tangent(Derivation *derivation, Value store) {
    Builder builder = derivation->builder;
    Value value = operand(store, 0), tangent = tangent_or_zero(derivation, value);
    position_before(builder, store);
    if (writes_shadow_pointers(derivation->activity, store))
        tangent =
            with_shadow(builder, tangent,
                        to_derivative(derivation, builder, shadow_of(derivation, value, store)));
    Place place = place_of(derivation, store, operand(store, 1));
    if (is_ghost_addition(store))
        add_among_threads(derivation, builder, place, value, tangent);
    else
        store_derivative(derivation, builder, place, tangent);
}

static void pass_tangents(Derivation *derivation, Value call) {
    const Body *callee = body_of(derivation, callee_of(call));
    for (unsigned i = 0; i < operand_count(call); i++)
        if (callee->tangent_parameter[i] != ABSENT)
            LLVMSetOperand(map_get(&derivation->call_of, call),
                           (unsigned)callee->tangent_parameter[i],
                           tangent_or_zero(derivation, operand(call, i)));
}

static void connect_phi(Derivation *derivation, Value phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        LLVMAddIncoming(tangent_of(derivation, phi),
                        (Value[]){tangent_or_zero(derivation, LLVMGetIncomingValue(phi, i))},
                        (Block[]){LLVMGetIncomingBlock(phi, i)}, 1);
}

static void build_tangents_in(Derivation *derivation, Body *body) {
    const Activity *activity = derivation->activity;
    Value original = body->routine->function;
    for (unsigned i = 0; i < LLVMCountParams(original); i++)
        if (body->tangent_parameter[i] != ABSENT)
            map_set(derivation->arena, &derivation->tangent_of, LLVMGetParam(original, i),
                    LLVMGetParam(body->function, (unsigned)body->tangent_parameter[i]));
    vec_each (entry, &body->routine->instructions) {
        Value instruction = *entry;
        if (called_routine(derivation->program, instruction))
            pass_tangents(derivation, instruction);
        if (LLVMIsAStoreInst(instruction) && writes_derivatives(activity, instruction))
            store_tangent(derivation, instruction);
        if (calls_rule(derivation, instruction))
            map_set(derivation->arena, &derivation->tangent_of, instruction,
                    build_ruled_tangent(derivation, instruction));
        else if (is_active(activity, instruction) && call_kind(instruction) == CALL_PLAIN)
            map_set(derivation->arena, &derivation->tangent_of, instruction,
                    value_tangent(derivation, instruction));
    }
    vec_each (phi, &body->routine->instructions)
        if (is_active_phi(derivation, *phi))
            connect_phi(derivation, *phi);
}

void build_tangents(Derivation *derivation) {
    vec_each (body, &derivation->bodies)
        build_tangents_in(derivation, *body);
}
