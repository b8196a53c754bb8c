/* A shadow pointer is computed as its primal is, from the shadows of the operands. It is stored in
 * and loaded from the shadow of memory where its primal is in the memory itself.
 *
 * An integer that may be a pointer has a shadow of zero when it is none, or has no shadow of its own. */
#include "plugin/generate/derivation.h"

#include "ir/bridge.h"
#include "plugin/generate/budget/reruns.h"
#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/contexts/untyped.h"

Shadows new_shadows(const Derivation *derivation) {
    return arena_array(derivation->arena, Value, derivation->width);
}

Shadows all_lanes(const Derivation *derivation, Value value) {
    Shadows shadows = new_shadows(derivation);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        shadows[lane] = value;
    return shadows;
}

Shadows shadows_of(Derivation *derivation, Value value, Value user) {
    if (!needs_shadow(derivation->activity, value)) {
        Kinds kinds = kinds_of(derivation->types, value);
        bool is_address = kinds & KIND_POINTER && !is_mixed(kinds);
        return all_lanes(derivation, is_address ? value : LLVMConstNull(LLVMTypeOf(value)));
    }
    if (LLVMIsAConstant(value))
        return global_shadows(derivation, body_of(derivation, function_of(user)), value);
    return (Shadows)map_get(&derivation->shadows_of, value);
}

/* The same operation, with shadows for the operands that it passes on. */
static Shadows mirror_operation(Derivation *derivation, Value instruction) {
    Shadows shadows = new_shadows(derivation);
    bool is_move = !LLVMIsAGetElementPtrInst(instruction);
    position_before(derivation->builder, instruction);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        shadows[lane] = LLVMInstructionClone(instruction);
        LLVMInsertIntoBuilder(derivation->builder, shadows[lane]);
        /* A shadow that is never used may be null, or shorter than its primal. */
        bridge_drop_promises(shadows[lane]);
    }
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        if (is_move ? !move_passes(instruction, i) : i > 0)
            continue;
        Shadows passed = shadows_of(derivation, operand(instruction, i), instruction);
        for (unsigned lane = 0; lane < derivation->width; lane++)
            LLVMSetOperand(shadows[lane], i, passed[lane]);
    }
    return shadows;
}

static Shadows shadow_address(Derivation *derivation, Value address) {
    if (!is_interleaved(derivation, address))
        return mirror_operation(derivation, address);
    Value start = shadows_of(derivation, operand(address, 0), address)[0];
    position_before(derivation->builder, address);
    return all_lanes(derivation, build_interleaved_address(derivation, address, start));
}

static Value as_integer(Builder builder, Value value) {
    Type wide = LLVMInt64TypeInContext(context_of(value));
    return is_pointer(LLVMTypeOf(value)) ? LLVMBuildPtrToInt(builder, value, wide, "") : value;
}

/* Whatever was done to an address, its shadow is as far from where it was. */
static Shadows keep_distance(Derivation *derivation, Value instruction, Value source) {
    Builder builder = derivation->builder;
    Shadows from = shadows_of(derivation, source, instruction), shadows = new_shadows(derivation);
    position_after(builder, instruction);
    Value distance =
        LLVMBuildSub(builder, as_integer(builder, instruction), as_integer(builder, source), "");
    for (unsigned lane = 0; lane < derivation->width; lane++)
        shadows[lane] =
            is_pointer(LLVMTypeOf(instruction))
                ? build_offset(builder, from[lane], distance)
                : LLVMBuildSelect(builder, LLVMBuildIsNull(builder, from[lane], ""), from[lane],
                                  LLVMBuildAdd(builder, from[lane], distance, ""), "");
    return shadows;
}

/* The `a` of `a >> k << k`, or null. Its shadow need not be aligned as it is. */
static Value rounded_down(Value bits) {
    Value inner = operand(bits, 0);
    bool shifts_back = opcode_of(bits) == LLVMShl && opcode_of(inner) == LLVMLShr &&
                       operand(inner, 1) == operand(bits, 1);
    return shifts_back ? operand(inner, 0) : NULL;
}

/* It follows the operand that turns out to be the address. */
static Shadows follow_operands(Derivation *derivation, Value bits) {
    const Activity *activity = derivation->activity;
    bool is_first = needs_shadow(activity, operand(bits, 0));
    Shadows shadows = keep_distance(derivation, bits, operand(bits, !is_first));
    if (!is_first || !needs_shadow(activity, operand(bits, 1)) || opcode_of(bits) == LLVMSub)
        return shadows;
    Shadows second = keep_distance(derivation, bits, operand(bits, 1));
    Builder builder = derivation->builder;
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        position_after(builder, LLVMIsAInstruction(shadows[lane]) ? shadows[lane] : second[lane]);
        shadows[lane] = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, shadows[lane], ""),
                                        second[lane], shadows[lane], "");
    }
    return shadows;
}

static Shadows shadow_bits(Derivation *derivation, Value bits) {
    if (bit_operation_of(bits) != BITS_SHIFT)
        return follow_operands(derivation, bits);
    if (rounded_down(bits) && LLVMGetIntTypeWidth(LLVMTypeOf(bits)) == 64 &&
        !is_mixed(kinds_of(derivation->types, bits)))
        return keep_distance(derivation, bits, rounded_down(bits));
    return mirror_operation(derivation, bits);
}

static void make_zero_constant(Derivation *derivation, Value pointer, Shadows shadows) {
    Builder builder = derivation->builder;
    if (!may_be_constant(derivation->activity, pointer))
        return;
    for (unsigned lane = 0; lane < derivation->width; lane++)
        shadows[lane] = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, shadows[lane], ""),
                                        pointer, shadows[lane], "");
}

static Shadows shadow_move(Derivation *derivation, Body *body, Value move) {
    if (has_trait(derivation->program, move, TRAIT_THREAD_LOCAL))
        return shadows_of(derivation, operand(move, 0), move);
    if (LLVMIsACallInst(move))
        return keep_distance(derivation, move, operand(move, 0));
    Shadows shadows = mirror_operation(derivation, move);
    position_after(derivation->builder, move);
    if (!LLVMIsAIntToPtrInst(move))
        return shadows;
    find_missing_shadows(derivation, body, move, shadows);
    make_zero_constant(derivation, move, shadows);
    return shadows;
}

/* An initialiser may hold the address of a global, for which nobody has stored a shadow. */
static void find_global_shadows(Derivation *derivation, Body *body, Value load, Shadows shadows) {
    Builder builder = derivation->builder;
    Set seen = {0};
    vec_each (target, targets_of(derivation->types, load)) {
        const Object *global = target->object;
        if (global->kind != OBJECT_GLOBAL || global->is_mapped ||
            !has_shadow(derivation->activity, global) || !set_add(derivation->arena, &seen, global))
            continue;
        Shadows start = global_shadows(derivation, body, global->origin);
        Value offset = NULL, inside = build_is_inside(builder, load, global->origin, &offset);
        inside = LLVMBuildAnd(builder, inside,
                              LLVMBuildICmp(builder, LLVMIntEQ, load, shadows[0], ""), "");
        for (unsigned lane = 0; lane < derivation->width; lane++)
            shadows[lane] = LLVMBuildSelect(
                builder, inside, build_offset(builder, start[lane], offset), shadows[lane], "");
    }
}

static bool reads_mixed(const Derivation *derivation, Value load) {
    vec_each (cell, &access_of(derivation->types, load)->read)
        if (is_mixed(cell_held(*cell)))
            return true;
    return false;
}

static Value size_of_access(Value access) {
    return constant_i64(context_of(access), accessed_bytes(access));
}

static Shadows shadow_load(Derivation *derivation, Body *body, Value load) {
    const Activity *activity = derivation->activity;
    Builder builder = derivation->builder;
    Type type = LLVMTypeOf(load);
    Value address = operand(load, 0);
    bool is_collapsed = points_to_collapsed(derivation->types, address);
    bool is_either =
        is_mixed(kinds_of(derivation->types, load)) || (is_collapsed && !is_pointer(type));
    Value if_constant = is_either ? LLVMConstNull(type) : load;
    Shadows shadows = all_lanes(derivation, if_constant);
    bool is_stored =
        needs_shadow(activity, address) && (!is_collapsed || uses_pointer_table(activity));
    position_after(builder, load);
    Place place =
        is_stored ? pointer_place(derivation, load, address, size_of_access(load)) : (Place){0};
    if (is_stored)
        save_shadow_pointer(derivation, place, false);
    for (unsigned lane = 0; is_stored && lane < derivation->width; lane++) {
        shadows[lane] = load_lane(derivation, builder, place, lane, type);
        map_set(derivation->arena, &derivation->primal_load_of, shadows[lane], load);
        if ((is_either || is_collapsed) && place.is_constant)
            shadows[lane] =
                LLVMBuildSelect(builder, place.is_constant, if_constant, shadows[lane], "");
    }
    if (!is_pointer(type))
        return shadows;
    if (!points_to_collapsed(derivation->types, load) && reads_mixed(derivation, load))
        make_zero_constant(derivation, load, shadows);
    find_global_shadows(derivation, body, load, shadows);
    find_missing_shadows(derivation, body, load, shadows);
    return shadows;
}

static Shadows shadow_result(Derivation *derivation, Value call) {
    const Body *callee = body_of(derivation, callee_of(call));
    Shadows shadows = new_shadows(derivation);
    position_before(derivation->builder, call);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        shadows[lane] =
            LLVMBuildExtractValue(derivation->builder, map_get(&derivation->call_of, call),
                                  (unsigned)callee->result.shadows + lane, "");
    return shadows;
}

static Shadows shadow_phi(Derivation *derivation, Value phi) {
    Shadows shadows = new_shadows(derivation);
    position_before(derivation->builder, phi);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        shadows[lane] = LLVMBuildPhi(derivation->builder, LLVMTypeOf(phi), "");
        map_set(derivation->arena, &derivation->primal_phi_of, shadows[lane], phi);
    }
    return shadows;
}

static void connect_phi(Derivation *derivation, Value phi) {
    Shadows shadows = shadows_of(derivation, phi, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Shadows incoming = shadows_of(derivation, LLVMGetIncomingValue(phi, i), phi);
        for (unsigned lane = 0; lane < derivation->width; lane++)
            LLVMAddIncoming(shadows[lane], &incoming[lane], (Block[]){LLVMGetIncomingBlock(phi, i)},
                            1);
    }
}

static Shadows shadow_value(Derivation *derivation, Body *body, Value instruction,
                            Operation operation) {
    switch (operation) {
    case OPERATION_MOVE:
        return LLVMIsAPHINode(instruction) ? shadow_phi(derivation, instruction)
                                           : shadow_move(derivation, body, instruction);
    case OPERATION_ADDRESS:
        return shadow_address(derivation, instruction);
    case OPERATION_BITS:
        return shadow_bits(derivation, instruction);
    case OPERATION_LOAD:
        return shadow_load(derivation, body, instruction);
    case OPERATION_ALLOCATE:
        return allocate_shadows(derivation, body, instruction);
    case OPERATION_CALL:
        return shadow_result(derivation, instruction);
    default:
        if (returns_inside(derivation->program, instruction))
            return keep_distance(derivation, instruction, operand(instruction, 0));
        position_after(derivation->builder, instruction);
        return find_in_map(derivation, derivation->builder, body->tape, instruction);
    }
}

static void shadow_store(Derivation *derivation, Value store) {
    const Activity *activity = derivation->activity;
    Builder builder = derivation->builder;
    Value value = operand(store, 0), address = operand(store, 1);
    bool moves_floats = writes_derivatives(activity, store);
    bool is_left_to_tangent = !is_reverse(derivation) && moves_floats;
    if (is_left_to_tangent || !needs_shadow(activity, address))
        return;
    position_before(builder, store);
    if (!writes_shadow_pointers(activity, store)) {
        if (moves_floats)
            adopt_pointers(derivation, store, address, size_of_access(store));
        return;
    }
    Shadows stored = shadows_of(derivation, value, store);
    Place place = pointer_place(derivation, store, address, size_of_access(store));
    save_shadow_pointer(derivation, place, true);
    /* The map is gone when the caller looks. */
    if (any_seen_by_caller(&access_of(derivation->types, store)->written) &&
        !points_to_collapsed(derivation->types, address))
        stored = unless_mapped(derivation, value, stored);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        store_lane(derivation, builder, place, lane, stored[lane]);
}

/* An outer derivative finds the same bytes in the shadow. */
static void keep_shadows_in_memory(Derivation *derivation, Value call) {
    if (!needs_shadow(derivation->activity, operand(call, 0)))
        return;
    Shadows shadows = shadows_of(derivation, operand(call, 0), call);
    position_before(derivation->builder, call);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        build_call(derivation->builder, callee_of(call), &shadows[lane], 1);
}

static void shadow_effect(Derivation *derivation, Body *body, Value instruction,
                          Operation operation) {
    if (operation == OPERATION_STORE)
        shadow_store(derivation, instruction);
    else if (operation == OPERATION_COPY || operation == OPERATION_FILL)
        mirror_range(derivation, instruction);
    else if (operation == OPERATION_CALL)
        replace_call(derivation, body, instruction);
    else if (is_reverse(derivation) && calls_rule(derivation, instruction))
        augment_ruled_call(derivation, body, instruction);
    else if (heap_operand(derivation->program, instruction))
        mirror_heap_call(derivation, body, instruction);
    else if (has_trait(derivation->program, instruction, TRAIT_KEEPS))
        keep_shadows_in_memory(derivation, instruction);
}

static void shadow_parameters(Derivation *derivation, Body *body) {
    Value original = body->routine->function;
    for (unsigned i = 0; i < LLVMCountParams(original); i++) {
        if (body->shadow_parameter[i] == ABSENT)
            continue;
        Shadows shadows = new_shadows(derivation);
        for (unsigned lane = 0; lane < derivation->width; lane++)
            shadows[lane] =
                LLVMGetParam(body->function, (unsigned)body->shadow_parameter[i] + lane);
        map_set(derivation->arena, &derivation->shadows_of, LLVMGetParam(original, i),
                (void *)shadows);
    }
}

void build_shadows(Derivation *derivation, Body *body) {
    shadow_parameters(derivation, body);
    vec_each (instruction, &body->routine->instructions) {
        Operation operation = operation_of(derivation->program, *instruction);
        shadow_effect(derivation, body, *instruction, operation);
        if (needs_shadow(derivation->activity, *instruction))
            map_set(derivation->arena, &derivation->shadows_of, *instruction,
                    (void *)shadow_value(derivation, body, *instruction, operation));
    }
    vec_each (phi, &body->routine->instructions)
        if (LLVMIsAPHINode(*phi) && needs_shadow(derivation->activity, *phi))
            connect_phi(derivation, *phi);
}
