/* A shadow pointer is computed as its primal is, from the shadows of the operands. It is stored in
 * and loaded from the shadow of memory where its primal is in the memory itself.
 *
 * An integer that may be a pointer has a shadow of zero when it is none, or has no shadow of its own. */
#include "plugin/generate/shadows.h"

#include "access/hull.h"
#include "ir/bridge.h"
#include "ir/metadata.h"
#include "plugin/generate/rule_calls.h"
#include "plugin/generate/untyped.h"

Value shadow_of(Derivation *derivation, Value value, Value user) {
    if (!needs_shadow(derivation->activity, value)) {
        Kinds kinds = kinds_of(derivation->types, value);
        return kinds & KIND_POINTER && !is_mixed(kinds) ? value : LLVMConstNull(LLVMTypeOf(value));
    }
    if (LLVMIsAConstant(value))
        return global_shadow(derivation, body_of(derivation, function_of(user)), value);
    ASSERT(map_get(&derivation->shadow_of, value));
    return map_get(&derivation->shadow_of, value);
}

Value first_shadow(Derivation *derivation, Builder builder, Value value, Value user) {
    return pick_lane(derivation, builder, shadow_of(derivation, value, user), 0);
}

/* The same operation, with shadows for the operands that it passes on. */
static Value mirror_operation(Derivation *derivation, Value instruction) {
    Value shadow = LLVMInstructionClone(instruction);
    position_before(derivation->builder, instruction);
    LLVMInsertIntoBuilder(derivation->builder, shadow);
    /* A shadow that is never used may be null, or shorter than its primal. */
    bridge_drop_promises(shadow);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        if (LLVMIsAGetElementPtrInst(instruction) ? i == 0 : move_passes(instruction, i))
            LLVMSetOperand(shadow, i, shadow_of(derivation, operand(instruction, i), instruction));
    return shadow;
}

static Value shadow_address(Derivation *derivation, Value address) {
    if (!is_interleaved(derivation, address))
        return mirror_operation(derivation, address);
    Value start = shadow_of(derivation, operand(address, 0), address);
    position_before(derivation->builder, address);
    return build_interleaved_address(derivation, address, start);
}

/* Whatever was done to an address, its shadow is as far from where it was. */
static Value keep_distance(Derivation *derivation, Value instruction, Value source) {
    Builder builder = derivation->builder;
    Value from = shadow_of(derivation, source, instruction);
    position_after(builder, instruction);
    if (is_pointer(LLVMTypeOf(instruction)))
        return build_offset(builder, from, bytes_between(builder, source, instruction));
    Value distance = LLVMBuildSub(builder, instruction, source, "");
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, from, ""), from,
                           LLVMBuildAdd(builder, from, distance, ""), "");
}

/* The `a` of `a >> k << k`, or null. Its shadow need not be aligned as it is. */
static Value rounded_down(Value bits) {
    Value inner = operand(bits, 0);
    bool shifts_back = opcode_of(bits) == LLVMShl && opcode_of(inner) == LLVMLShr &&
                       operand(inner, 1) == operand(bits, 1);
    return shifts_back ? operand(inner, 0) : NULL;
}

/* It follows the operand that turns out to be the address. */
static Value follow_operands(Derivation *derivation, Value bits) {
    const Activity *activity = derivation->activity;
    bool is_first = needs_shadow(activity, operand(bits, 0));
    Value first = keep_distance(derivation, bits, operand(bits, !is_first));
    if (!is_first || !needs_shadow(activity, operand(bits, 1)) || opcode_of(bits) == LLVMSub)
        return first;
    Value second = keep_distance(derivation, bits, operand(bits, 1));
    Builder builder = derivation->builder;
    position_after(builder, LLVMIsAInstruction(first) ? first : second);
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, first, ""), second, first, "");
}

static Value shadow_bits(Derivation *derivation, Value bits) {
    if (bit_operation_of(bits) != BITS_SHIFT)
        return follow_operands(derivation, bits);
    if (rounded_down(bits) && LLVMGetIntTypeWidth(LLVMTypeOf(bits)) == 64 &&
        !is_mixed(kinds_of(derivation->types, bits)))
        return keep_distance(derivation, bits, rounded_down(bits));
    return mirror_operation(derivation, bits);
}

static Value or_itself(Derivation *derivation, Value pointer, Value shadow) {
    Builder builder = derivation->builder;
    return may_be_constant(derivation->activity, pointer)
               ? LLVMBuildSelect(builder, LLVMBuildIsNull(builder, shadow, ""), pointer, shadow, "")
               : shadow;
}

static Value shadow_move(Derivation *derivation, Body *body, Value move) {
    if (has_trait(derivation->program, move, TRAIT_THREAD_LOCAL))
        return shadow_of(derivation, operand(move, 0), move);
    if (LLVMIsACallInst(move))
        return keep_distance(derivation, move, operand(move, 0));
    Value shadow = mirror_operation(derivation, move);
    position_after(derivation->builder, move);
    return LLVMIsAIntToPtrInst(move)
               ? or_itself(derivation, move, or_from_map(derivation, body, move, shadow))
               : shadow;
}

/* An initialiser may hold the address of a global, for which nobody has stored a shadow. */
static Value or_in_global(Derivation *derivation, Body *body, Value load, Value shadow) {
    Builder builder = derivation->builder;
    Set seen = {0};
    vec_each (target, targets_of(derivation->types, load)) {
        const Object *global = target->object;
        if (global->kind != OBJECT_GLOBAL || global->is_mapped ||
            !has_shadow(derivation->activity, global) || !set_add(derivation->arena, &seen, global))
            continue;
        Value start = global_shadow(derivation, body, global->origin);
        Value offset = NULL, inside = build_is_inside(builder, load, global->origin, &offset);
        Value first = pick_lane(derivation, builder, shadow, 0);
        inside =
            LLVMBuildAnd(builder, inside, LLVMBuildICmp(builder, LLVMIntEQ, load, first, ""), "");
        shadow = LLVMBuildSelect(builder, inside, build_offset(builder, start, offset), shadow, "");
    }
    return shadow;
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

/* For a load or a store of a pointer. */
static Place place_of_pointer(Derivation *derivation, Value access) {
    Place place =
        pointer_place(derivation, access, accessed_pointer(access), size_of_access(access));
    int64_t bytes = accessed_bytes(access) * (place.is_interleaved ? derivation->width : 1);
    touch_pointers(derivation, access, one_piece(place.shadow, build_i64(derivation, bytes)),
                   LLVMIsAStoreInst(access));
    return place;
}

static Value shadow_load(Derivation *derivation, Body *body, Value load) {
    const Activity *activity = derivation->activity;
    Builder builder = derivation->builder;
    Type type = LLVMTypeOf(load);
    Value address = operand(load, 0);
    bool is_collapsed = points_to_collapsed(derivation->types, address);
    bool is_either =
        is_mixed(kinds_of(derivation->types, load)) || (is_collapsed && !is_pointer(type));
    Value if_constant = is_either ? LLVMConstNull(type) : load;
    Value shadow = if_constant;
    position_after(builder, load);
    if (needs_shadow(activity, address) && (!is_collapsed || uses_pointer_table(activity))) {
        Place place = place_of_pointer(derivation, load);
        shadow = load_lanes(derivation, builder, place, type);
        map_set(derivation->arena, &derivation->primal_load_of, shadow, load);
        if ((is_either || is_collapsed) && place.is_constant)
            shadow = LLVMBuildSelect(builder, place.is_constant, if_constant, shadow, "");
    }
    if (!is_pointer(type))
        return shadow;
    if (!points_to_collapsed(derivation->types, load) && reads_mixed(derivation, load))
        shadow = or_itself(derivation, load, shadow);
    return or_from_map(derivation, body, load, or_in_global(derivation, body, load, shadow));
}

static Value shadow_result(Derivation *derivation, Value call) {
    unsigned first = (unsigned)body_of(derivation, callee_of(call))->result.shadows;
    Value lanes[WIDEST] = {0};
    position_before(derivation->builder, call);
    for (unsigned lane = 0; lane < derivation->width; lane++)
        lanes[lane] = LLVMBuildExtractValue(derivation->builder,
                                            map_get(&derivation->call_of, call), first + lane, "");
    return bundle(derivation, derivation->builder, lanes);
}

static Value shadow_phi(Derivation *derivation, Value phi) {
    position_before(derivation->builder, phi);
    Value shadow = LLVMBuildPhi(derivation->builder, LLVMTypeOf(phi), "");
    map_set(derivation->arena, &derivation->primal_phi_of, shadow, phi);
    return shadow;
}

static void connect_phi(Derivation *derivation, Value phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        LLVMAddIncoming(shadow_of(derivation, phi, phi),
                        (Value[]){shadow_of(derivation, LLVMGetIncomingValue(phi, i), phi)},
                        (Block[]){LLVMGetIncomingBlock(phi, i)}, 1);
}

static Value shadow_value(Derivation *derivation, Body *body, Value instruction,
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
        return allocate_shadow(derivation, body, instruction);
    case OPERATION_CALL:
        return shadow_result(derivation, instruction);
    default:
        if (returns_inside(derivation->program, instruction))
            return keep_distance(derivation, instruction, operand(instruction, 0));
        position_after(derivation->builder, instruction);
        return find_in_map(derivation, derivation->builder, body->tape, instruction);
    }
}

/* Without a shadow that the caller sees, this stores to the primal once more. */
static void mirror_integer(Derivation *derivation, Value store) {
    Value address = operand(store, 1);
    Value shadow = unless_mapped(derivation, address, shadow_of(derivation, address, store));
    touch_pointers(derivation, store, one_piece(shadow, size_of_access(store)), true);
    Value mirrored = LLVMBuildStore(derivation->builder, operand(store, 0), shadow);
    LLVMSetAlignment(mirrored, 1);
    Value note = metadata_of(store, MERE_INTEGER);
    set_metadata(mirrored, MERE_INTEGER, note ? LLVMValueAsMetadata(note) : NULL);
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
    if (writes_shadow_integer(activity, store) && !is_interleaved(derivation, address))
        mirror_integer(derivation, store);
    if (!writes_shadow_pointers(activity, store)) {
        if (moves_floats)
            adopt_pointers(derivation, store, address, size_of_access(store));
        return;
    }
    Value stored = shadow_of(derivation, value, store);
    Place place = place_of_pointer(derivation, store);
    /* The map is gone when the caller looks. */
    if (any_seen_by_caller(&access_of(derivation->types, store)->written) &&
        !points_to_collapsed(derivation->types, address))
        stored = unless_mapped(derivation, value, stored);
    store_lanes(derivation, builder, place, stored);
}

/* An outer derivative finds the same bytes in the shadow. */
static void keep_shadows_in_memory(Derivation *derivation, Value call) {
    if (!needs_shadow(derivation->activity, operand(call, 0)))
        return;
    Value shadow = shadow_of(derivation, operand(call, 0), call);
    position_before(derivation->builder, call);
    build_call(derivation->builder, callee_of(call), &shadow, 1);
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

/* A call or a load gives an interleaved shadow once for each direction. An integer may hold a float this
 * time, and then its lanes differ. */
static void define_shadow(Derivation *derivation, Value value, Value shadow) {
    bool is_repeated = is_pointer(LLVMTypeOf(value)) && is_interleaved(derivation, value) &&
                       (LLVMIsAArgument(value) || LLVMIsALoadInst(value) ||
                        called_routine(derivation->program, value));
    map_set(derivation->arena, &derivation->shadow_of, value,
            is_repeated ? pick_lane(derivation, derivation->builder, shadow, 0) : shadow);
}

static void shadow_body(Derivation *derivation, Body *body) {
    Value original = body->routine->function;
    Value *parameters = arena_array(derivation->arena, Value, LLVMCountParams(body->function));
    LLVMGetParams(body->function, parameters);
    position_at_entry(derivation->builder, original);
    for (unsigned i = 0; i < LLVMCountParams(original); i++)
        if (body->shadow_parameter[i] != ABSENT)
            define_shadow(
                derivation, LLVMGetParam(original, i),
                bundle(derivation, derivation->builder, parameters + body->shadow_parameter[i]));
    Map checked_in = {0};
    vec_each (instruction, &body->routine->instructions) {
        Operation operation = operation_of(derivation->program, *instruction);
        check_shadows(derivation, &checked_in, *instruction);
        shadow_effect(derivation, body, *instruction, operation);
        if (needs_shadow(derivation->activity, *instruction))
            define_shadow(derivation, *instruction,
                          shadow_value(derivation, body, *instruction, operation));
    }
    vec_each (phi, &body->routine->instructions)
        if (LLVMIsAPHINode(*phi) && needs_shadow(derivation->activity, *phi))
            connect_phi(derivation, *phi);
}

void build_shadows(Derivation *derivation) {
    choose_shadow_layouts(derivation);
    place_heap_shadows(derivation);
    vec_each (body, &derivation->bodies) {
        shadow_body(derivation, *body);
        build_claims(derivation, *body);
    }
}
