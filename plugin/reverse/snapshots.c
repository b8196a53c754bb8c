/* A snapshot is a copy of a tile on the tape, made before its nest. Each load of the tile gets an
 * address in it, and the planner may then repeat the load there. One that no plan uses is dead code. */
#include "plugin/reverse/sweep.h"

const Snapshot *snapshot_at(const Sweep *sweep, Value value) {
    return LLVMIsALoadInst(value) ? NULL : map_get(&sweep->snapshot_of, value);
}

static Value in_elements(const Sweep *sweep, Value bytes, Type element) {
    Derivation *derivation = sweep->derivation;
    int64_t size = allocated_bytes(derivation->unit->module, element);
    return LLVMBuildSDiv(derivation->builder, bytes, build_i64(derivation, size), "");
}

/* Neighbours share all but a constant, so that LLVM sees that they are. */
static Value build_first_index(Sweep *sweep, FunctionAnalyses *flow, const Snapshot *snapshot,
                               Value *first_indices, unsigned own) {
    Builder builder = sweep->derivation->builder;
    const Tile *tile = &snapshot->tile;
    const Visit *visits = tile->loads.at;
    unsigned near = 0;
    while (near < own && !scev_is_number(scev_minus(flow, visits[own].footprint.start,
                                                    visits[near].footprint.start),
                                         &(int64_t){0}))
        near++;
    near = near == own ? 0 : near;
    Scev distance = scev_minus(flow, visits[own].footprint.start, visits[near].footprint.start);
    Value bytes = own ? scev_build(flow, distance, tile->nest->header->block)
                      : LLVMBuildNeg(builder, snapshot->hull.low, "");
    Value elements = in_elements(sweep, bytes, LLVMTypeOf(visits[0].access));
    return own ? LLVMBuildAdd(builder, first_indices[near], elements, "") : elements;
}

static void build_address(Sweep *sweep, FunctionAnalyses *flow, Snapshot *snapshot,
                          const Visit *visit, Value index) {
    Builder builder = sweep->derivation->builder;
    const Loop *nest = snapshot->tile.nest, *loop = loop_of(sweep->program, visit->access);
    Type element = LLVMTypeOf(visit->access);
    vec_each (repetition, &visit->footprint.repetitions) {
        position_before(builder, LLVMGetBasicBlockTerminator(nest->preheader->block));
        Value stride =
            in_elements(sweep, scev_build(flow, repetition->stride, nest->header->block), element);
        position_before(builder, visit->access);
        index = LLVMBuildAdd(
            builder, index, LLVMBuildMul(builder, counting_of(sweep, loop)->index, stride, ""), "");
        loop = loop->parent;
    }
    map_set(sweep->arena, &sweep->snapshot_of, visit->access, snapshot);
    map_set(sweep->arena, &sweep->address_in_snapshot, visit->access,
            LLVMBuildGEP2(builder, element, snapshot->place, &index, 1, ""));
}

/* How many elements it has for each run of its nest's surroundings. */
static double expected_elements(const Sweep *sweep, const Tile *tile) {
    const Footprint *footprint = &tile->loads.at[0].footprint;
    const Repetition *repetition = footprint->repetitions.at;
    double elements = 1;
    for (const Loop *loop = loop_of(sweep->program, tile->loads.at[0].access);
         loop && loop != tile->nest->parent; loop = loop->parent)
        if (!reads_again(footprint, repetition++))
            elements *= frequency_of(sweep, loop) / frequency_of(sweep, loop->parent);
    return elements;
}

static void offer_snapshot(Sweep *sweep, FunctionAnalyses *flow, const Tile *tile) {
    Derivation *derivation = sweep->derivation;
    Builder builder = derivation->builder;
    Snapshot *snapshot = arena_new(sweep->arena, Snapshot);
    snapshot->tile = *tile;
    snapshot->hull = build_hull(builder, flow, tile->nest, tile->loads.at, tile->loads.count);
    snapshot->elements = expected_elements(sweep, tile);
    snapshot->place = LLVMBuildFreeze(
        builder, LLVMGetPoison(pointer_type(derivation->unit->context)), "snapshot");
    map_set(sweep->arena, &sweep->snapshot_of, snapshot->place, snapshot);
    Value *first_indices = arena_array(sweep->arena, Value, tile->loads.count);
    for (unsigned i = 0; i < tile->loads.count; i++)
        first_indices[i] = build_first_index(sweep, flow, snapshot, first_indices, i);
    for (unsigned i = 0; i < tile->loads.count; i++)
        build_address(sweep, flow, snapshot, &tile->loads.at[i], first_indices[i]);
}

void offer_snapshots(Sweep *sweep, FunctionAnalyses *flow) {
    const Derivation *derivation = sweep->derivation;
    if (derivation->session->options.store_all || !derivation->unit->target->has_fast_heap)
        return;
    Tiles tiles = find_tiles(derivation->activity, sweep->overwrites, flow, sweep->routine);
    vec_each (tile, &tiles)
        if (!tile->may_alias_stores.count)
            offer_snapshot(sweep, flow, tile);
}

void take_snapshot(Sweep *sweep, const Snapshot *snapshot) {
    Derivation *derivation = sweep->derivation;
    Builder builder = derivation->builder;
    const Hull *hull = &snapshot->hull;
    Value load = snapshot->tile.loads.at[0].access;
    Type element = LLVMTypeOf(load);
    position_before(builder, snapshot->place);
    Value size = build_i64(derivation, allocated_bytes(derivation->unit->module, element));
    Value count = in_elements(sweep, LLVMBuildSub(builder, hull->high, hull->low, ""), element);
    count = LLVMBuildSelect(builder, hull->is_touched, count, LLVMConstNull(LLVMTypeOf(count)), "");
    Value copy = allocate_on_tape(derivation, builder, sweep->body->tape, count, size);
    Value start = in_elements(sweep, hull->low, element);
    LLVMBuildMemCpy(builder, copy, 1, LLVMBuildGEP2(builder, element, hull->first, &start, 1, ""),
                    1, LLVMBuildMul(builder, count, size, ""));
    LLVMSetOperand(snapshot->place, 0, copy);
}
