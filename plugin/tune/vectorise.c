/* Each value is built when it is first asked for, as a vector or as one scalar for each lane, and is converted
 * where it is wanted as the other. Addresses and library calls are scalars, so a gather is plain loads, which
 * most processors run faster than their own instruction for it.
 *
 * Branches become masks, and phis become selects. A load whose block is masked off reads a zero in the place of
 * its own address, which might not exist. */
#include "plugin/tune/vectorise.h"

#include "plugin/tune/scalar_loops.h"
#include "rules/call.h"
#include "rules/operators.h"

#include <llvm-c/DebugInfo.h>

static Value lane_of(Vectoriser *v, Value value, unsigned lane);

static Type vector_type(const Vectoriser *v, Value value) {
    return LLVMVectorType(LLVMTypeOf(value), v->lanes);
}

static Value shuffle(const Vectoriser *v, Value vector, unsigned first, int step) {
    Value lanes[MOST_LANES];
    for (unsigned i = 0; i < v->lanes; i++)
        lanes[i] = LLVMConstInt(LLVMInt32TypeInContext(v->unit->context),
                                first + i * (unsigned)step, false);
    return LLVMBuildShuffleVector(v->unit->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)),
                                  LLVMConstVector(lanes, v->lanes), "");
}

/* Masks. Null stands for all lanes. They are joined by selects, since a lane that is off may hold poison. */

static Value block_mask(Vectoriser *v, Block block);

static Value edge_mask(Vectoriser *v, Block from, Block to) {
    Builder builder = v->unit->builder;
    Value mask = block_mask(v, from), branch = LLVMGetBasicBlockTerminator(from);
    if (!LLVMIsConditional(branch))
        return mask;
    Value taken = vector_of(v, LLVMGetCondition(branch));
    taken = LLVMGetSuccessor(branch, 0) == to ? taken : LLVMBuildNot(builder, taken, "");
    return mask ? LLVMBuildSelect(builder, mask, taken, LLVMConstNull(LLVMTypeOf(mask)), "")
                : taken;
}

static Value block_mask(Vectoriser *v, Block block) {
    Value mask = map_get(&v->mask_of, block);
    if (mask || set_has(&v->always, block))
        return mask;
    Blocks before = predecessors_of(v->unit->arena, block);
    vec_each (from, &before) {
        Value edge = edge_mask(v, *from, block);
        mask = mask ? LLVMBuildOr(v->unit->builder, mask, edge, "") : edge;
    }
    map_set(v->unit->arena, &v->mask_of, block, mask);
    return mask;
}

/* Scalars. */

static Value counter_at(const Vectoriser *v, Value phi, unsigned lane) {
    Builder builder = v->unit->builder;
    Value index = LLVMBuildNSWAdd(builder, v->first, constant_i64(v->unit->context, lane), "");
    return build_counter(builder, LLVMTypeOf(phi), map_get(&v->start_of, phi),
                         map_get(&v->step_of, phi), index);
}

static Value zeros(const Vectoriser *v) {
    static const char name[] = "ad.zeros";
    Value global = LLVMGetNamedGlobal(v->unit->module, name);
    if (global)
        return global;
    Type type = LLVMArrayType2(LLVMInt64TypeInContext(v->unit->context), 2);
    global = LLVMAddGlobal(v->unit->module, type, name);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetInitializer(global, LLVMConstNull(type));
    LLVMSetAlignment(global, (unsigned)stored_bytes(v->unit->module, type));
    return global;
}

static Value copy_for_lane(Vectoriser *v, Value instruction, unsigned lane) {
    Builder builder = v->unit->builder;
    Value copy = LLVMInstructionClone(instruction);
    for (unsigned i = 0; i < operand_count(instruction); i++)
        LLVMSetOperand(copy, i, lane_of(v, operand(instruction, i), lane));
    bool is_early = !set_has(&v->always, block_of(instruction));
    if (is_early && LLVMIsALoadInst(copy) && !set_has(&v->always, instruction)) {
        Value runs = build_lane(builder, block_mask(v, block_of(instruction)), lane);
        LLVMSetOperand(copy, 0, build_branchless_select(builder, runs, operand(copy, 0), zeros(v)));
        LLVMSetAlignment(copy, 1);
    }
    LLVMInsertIntoBuilder(builder, copy);
    if (is_early) {
        bridge_drop_promises(copy);
        mark_extra_call(copy);
    }
    return copy;
}

static bool is_truth(Value value) {
    return LLVMTypeOf(value) == LLVMInt1TypeInContext(context_of(value));
}

/* In memory, a truth value takes a byte. */
static Type stored_type(const Vectoriser *v, Value value) {
    return is_truth(value) ? LLVMInt8TypeInContext(v->unit->context) : LLVMTypeOf(value);
}

static bool is_contiguous(const Vectoriser *v, Value load) {
    return (set_has(&v->ascends, load) || set_has(&v->descends, load)) &&
           (set_has(&v->always, load) || set_has(&v->always, block_of(load)));
}

static bool is_built_as_vector(const Vectoriser *v, Value value) {
    if (LLVMIsAPHINode(value))
        return !map_get(&v->step_of, value);
    if (LLVMIsALoadInst(value))
        return (is_float(LLVMTypeOf(value)) || is_truth(value)) && is_contiguous(v, value);
    /* An intrinsic may want an operand of another type as a scalar. */
    for (unsigned i = 1; LLVMIsACallInst(value) && i < operand_count(value); i++)
        if (LLVMTypeOf(operand(value, i)) != LLVMTypeOf(operand(value, 0)))
            return false;
    return set_has(&v->is_wide, value) && !has_no_vector_form(value) &&
           !LLVMIsAGetElementPtrInst(value);
}

static Value lane_of(Vectoriser *v, Value value, unsigned lane) {
    Value known = set_has(&v->values, value) ? map_get(&v->lane_of[lane], value) : value;
    if (known)
        return known;
    known = is_built_as_vector(v, value) ? build_lane(v->unit->builder, vector_of(v, value), lane)
            : LLVMIsAPHINode(value)      ? counter_at(v, value, lane)
                                         : copy_for_lane(v, value, lane);
    map_set(v->unit->arena, &v->lane_of[lane], value, known);
    return known;
}

/* Vectors. */

static Value blend(Vectoriser *v, Value phi) {
    Value result = vector_of(v, operand(phi, 0));
    for (unsigned i = 1; i < LLVMCountIncoming(phi); i++) {
        Value mask = edge_mask(v, LLVMGetIncomingBlock(phi, i), block_of(phi));
        Value next = vector_of(v, operand(phi, i));
        result = LLVMBuildSelect(v->unit->builder, mask, next, result, "");
    }
    return result;
}

static Value load_vector(Vectoriser *v, Value load) {
    bool descends = set_has(&v->descends, load);
    Value lowest = lane_of(v, operand(load, 0), descends ? v->lanes - 1 : 0);
    Value vector = LLVMBuildLoad2(v->unit->builder, LLVMVectorType(stored_type(v, load), v->lanes),
                                  lowest, "");
    LLVMSetAlignment(vector, LLVMGetAlignment(load));
    vector = descends ? shuffle(v, vector, v->lanes - 1, -1) : vector;
    return LLVMBuildTruncOrBitCast(v->unit->builder, vector, vector_type(v, load), "");
}

static Value operate(Vectoriser *v, Value instruction) {
    Builder builder = v->unit->builder;
    Value inputs[3];
    ASSERT(operand_count(instruction) <= COUNT_OF(inputs));
    for (unsigned i = 0; i < operand_count(instruction); i++)
        inputs[i] = vector_of(v, operand(instruction, i));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    Value result = build_elementwise(builder, instruction, vector_type(v, instruction), inputs);
    copy_fast_math(instruction, result);
    return result;
}

static Value gather(Vectoriser *v, Value value) {
    Builder builder = v->unit->builder;
    Value vector = LLVMGetPoison(vector_type(v, value)), lanes[MOST_LANES];
    if (!set_has(&v->values, value))
        return shuffle(v, build_with_lane(builder, vector, 0, value), 0, 0);
    for (unsigned lane = 0; lane < v->lanes; lane++)
        lanes[lane] = lane_of(v, value, lane);
    for (unsigned lane = 0; lane < v->lanes; lane++)
        vector = build_with_lane(builder, vector, lane, lanes[lane]);
    return vector;
}

Value vector_of(Vectoriser *v, Value value) {
    Value known = map_get(&v->vector_of, value);
    if (known)
        return known;
    known = !set_has(&v->values, value) || !is_built_as_vector(v, value) ? gather(v, value)
            : LLVMIsAPHINode(value)                                      ? blend(v, value)
            : LLVMIsALoadInst(value)                                     ? load_vector(v, value)
                                                                         : operate(v, value);
    map_set(v->unit->arena, &v->vector_of, value, known);
    return known;
}
