/* The adjoint of each instruction. Adjoints are summed as values within a block, and in a stack slot
 * between blocks; LLVM turns the slots into phis. */
#include "plugin/generate/char_arrays.h"
#include "plugin/generate/rule_calls.h"
#include "plugin/reverse/sweep.h"

/* A slot whose adjoint has been taken is zero, and can serve an earlier value of the same loop. LLVM
 * takes time for each slot and each block to promote them. */
static Values *spare_slots(Sweep *sweep, Value value) {
    const Loop *loop = loop_of(sweep->program, value);
    return loop ? &counting_of(sweep, loop)->spare_slots : &sweep->spare_slots;
}

static Value find_slot(Sweep *sweep, Value value) {
    Type type = adjoint_type(sweep->derivation, value);
    Values *spares = spare_slots(sweep, value);
    vec_each_reversed (spare, spares) {
        Value slot = *spare;
        if (LLVMGetAllocatedType(slot) == type) {
            *spare = vec_pop(spares);
            return slot;
        }
    }
    Value slot = build_entry_alloca(sweep->builder, type);
    Builder at_entry = LLVMCreateBuilderInContext(context_of(slot));
    position_after(at_entry, slot);
    LLVMBuildStore(at_entry, LLVMConstNull(type), slot);
    LLVMDisposeBuilder(at_entry);
    return slot;
}

void reserve_adjoint_slot(Sweep *sweep, Value value) {
    if (is_active(sweep->derivation->activity, value) && !map_get(&sweep->adjoint_slot_of, value))
        map_set(sweep->arena, &sweep->adjoint_slot_of, value, find_slot(sweep, value));
}

void contribute(Sweep *sweep, Value value, Value adjoint) {
    if (!adjoint || !is_active(sweep->derivation->activity, value))
        return;
    adjoint = as_adjoint_of(sweep->derivation, sweep->builder, value, adjoint);
    Value earlier = map_get(&sweep->pending, value);
    if (!earlier)
        vec_push(sweep->arena, &sweep->pending_of, value);
    map_set(sweep->arena, &sweep->pending, value,
            build_sum(sweep->derivation, sweep->builder, earlier, adjoint, value));
}

static Value collect_adjoint(Sweep *sweep, Value value, Value slot) {
    Value pending = map_get(&sweep->pending, value);
    map_set(sweep->arena, &sweep->pending, value, NULL);
    Value waiting = slot ? load_slot(sweep->builder, slot) : NULL;
    return build_sum(sweep->derivation, sweep->builder, waiting, pending, value);
}

Value take_adjoint(Sweep *sweep, Value value) {
    Value slot = map_get(&sweep->adjoint_slot_of, value);
    Value adjoint = collect_adjoint(sweep, value, slot);
    check_joined(sweep->derivation, sweep->builder, value, adjoint);
    if (!slot)
        return adjoint;
    LLVMBuildStore(sweep->builder, LLVMConstNull(LLVMGetAllocatedType(slot)), slot);
    vec_push(sweep->arena, spare_slots(sweep, value), slot);
    return adjoint;
}

void flush_adjoints(Sweep *sweep) {
    vec_each (value, &sweep->pending_of) {
        if (!map_get(&sweep->pending, *value))
            continue;
        reserve_adjoint_slot(sweep, *value);
        Value slot = map_get(&sweep->adjoint_slot_of, *value);
        LLVMBuildStore(sweep->builder, collect_adjoint(sweep, *value, slot), slot);
    }
    sweep->pending_of.count = 0;
}

static void reverse_operation(Sweep *sweep, Value instruction) {
    Derivation *derivation = sweep->derivation;
    Value adjoint = take_adjoint(sweep, instruction);
    for (unsigned i = 0; adjoint && i < operand_count(instruction); i++)
        if (passes_derivative_of(derivation, instruction, i))
            contribute(sweep, operand(instruction, i),
                       pull_back(derivation, sweep->builder, instruction, i, adjoint));
}

static void reverse_load(Sweep *sweep, Value load) {
    Value adjoint = take_adjoint(sweep, load);
    if (!adjoint || set_has(&sweep->updated_loads, load))
        return;
    if (moves_marked_adjoint(sweep->derivation, load)) {
        give_marked_adjoint(sweep->derivation, sweep->builder, load, adjoint);
        return;
    }
    if (carries_only_chars(sweep->derivation->types, load)) {
        return_loaded_chars(sweep->derivation, sweep->builder, load,
                            adjoint_bits(sweep->builder, adjoint));
        return;
    }
    add_adjoint(sweep->derivation, sweep->builder, load, adjoint_bits(sweep->builder, adjoint));
    mark_adjoint_of_load(sweep->derivation, sweep->builder, load);
}

static bool has_one_active_use(const Sweep *sweep, Value value) {
    unsigned uses = 0;
    each_use (use, value)
        uses += is_in_program(sweep->program, LLVMGetUser(use)) &&
                has_reverse_work(sweep->derivation, LLVMGetUser(use));
    return uses == 1 && is_active(sweep->derivation->activity, value);
}

/* The load of `*p += x`, or null. The adjoint of `*p` stays where it is. */
static Value updated_load(const Sweep *sweep, Value store) {
    Value sum = operand(store, 0), load = NULL;
    if (!LLVMIsAInstruction(sum) || !is_plain_access(store) || !has_one_active_use(sweep, sum))
        return NULL;
    for (unsigned i = 0; i < operand_count(sum); i++)
        if (adds_operand(sum, i) && LLVMIsALoadInst(operand(sum, i)) &&
            operand(operand(sum, i), 0) == operand(store, 1))
            load = operand(sum, i);
    if (!load || block_of(load) != block_of(store) || !is_plain_access(load) ||
        !has_one_active_use(sweep, load))
        return NULL;
    for (unsigned step = step_of(sweep->program, load); step < step_of(sweep->program, store);
         step++) {
        Value between = sweep->routine->instructions.at[step];
        if (!LLVMIsALoadInst(between) && bridge_has_effects(between))
            return NULL;
    }
    return load;
}

static void reverse_store(Sweep *sweep, Value store) {
    Derivation *derivation = sweep->derivation;
    Value value = operand(store, 0);
    if (!needs_shadow(derivation->activity, operand(store, 1)))
        return;
    if (moves_marked_adjoint(derivation, store)) {
        contribute(sweep, value, take_marked_adjoint(derivation, sweep->builder, store));
        return;
    }
    Place place = place_of(derivation, store, operand(store, 1));
    settle_pieces(derivation, sweep->builder, store, place);
    if (is_active(derivation->activity, value))
        contribute(sweep, value,
                   load_derivative(derivation, sweep->builder, place, LLVMTypeOf(value)));
    if (is_ghost_addition(store))
        return;
    Value updated = updated_load(sweep, store);
    if (updated) {
        set_add(sweep->arena, &sweep->updated_loads, updated);
    } else if (!writes_shadow_pointers(derivation->activity, store) ||
               points_to_collapsed(derivation->types, operand(store, 1))) {
        store_derivative(derivation, sweep->builder, place,
                         or_zero(derivation, NULL, LLVMTypeOf(value)));
        clear_marks_of_store(derivation, sweep->builder, store);
    }
}

static void reverse_call(Sweep *sweep, Value call) {
    Derivation *derivation = sweep->derivation;
    Value original = callee_of(call);
    const Body *callee = body_of(derivation, original);
    position_before(derivation->builder, call);
    Value arguments[2] = {LLVMBuildExtractValue(derivation->builder,
                                                map_get(&derivation->call_of, call),
                                                (unsigned)callee->result.record, "")};
    if (is_active(derivation->activity, original))
        arguments[1] =
            as_adjoint_of(derivation, sweep->builder, original, take_adjoint(sweep, call));
    Value adjoints =
        build_call(sweep->builder, callee->reverse, arguments, LLVMCountParams(callee->reverse));
    for (unsigned i = 0, member = 0; i < operand_count(call); i++)
        if (is_active(derivation->activity, LLVMGetParam(original, i)))
            contribute(sweep, operand(call, i),
                       LLVMBuildExtractValue(sweep->builder, adjoints, member++, ""));
}

static void mark_undo_point(Sweep *sweep, Value store) {
    Value marker = LLVMBuildFreeze(sweep->builder,
                                   LLVMGetPoison(LLVMInt1TypeInContext(context_of(store))), "");
    map_set(sweep->arena, &sweep->marker_of, store, marker);
    map_set(sweep->arena, &sweep->store_of, marker, store);
    vec_push(sweep->arena, &sweep->derivation->obsolete, marker);
}

void transpose_instruction(Sweep *sweep, Value instruction) {
    Derivation *derivation = sweep->derivation;
    if (LLVMIsAStoreInst(instruction))
        mark_undo_point(sweep, instruction);
    if (!has_adjoint(derivation, instruction))
        return;
    switch (operation_of(sweep->program, instruction)) {
    case OPERATION_RETURN:
        contribute(sweep, operand(instruction, 0), seed_of(sweep->body));
        break;
    case OPERATION_LOAD:
        reverse_load(sweep, instruction);
        break;
    case OPERATION_STORE:
        reverse_store(sweep, instruction);
        break;
    case OPERATION_ALLOCATE:
        (is_mapped_allocation(derivation, instruction) ? reverse_mapped_allocation : reverse_range)(
            derivation, sweep->builder, instruction);
        break;
    case OPERATION_COPY:
    case OPERATION_FILL:
        reverse_range(derivation, sweep->builder, instruction);
        break;
    case OPERATION_RULED: {
        Value held = hold_shadows(derivation, sweep->builder, instruction);
        Value *adjoints = transpose_ruled_call(derivation, sweep->builder, instruction,
                                               take_adjoint(sweep, instruction));
        for (unsigned i = 0; i < operand_count(instruction); i++)
            contribute(sweep, operand(instruction, i), adjoints[i]);
        release_shadows(derivation, sweep->builder, held);
        break;
    }
    case OPERATION_CALL:
        reverse_call(sweep, instruction);
        break;
    default:
        reverse_operation(sweep, instruction);
    }
}

void build_adjoint(Sweep *sweep, Value instruction) {
    each_hook (transpose, sweep->derivation->session, transpose)
        if (transpose(sweep, instruction))
            return;
    transpose_instruction(sweep, instruction);
}
