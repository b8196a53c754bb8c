/* Where a load might see the sum of `c[i] += a[k] * b[k]`, LLVM leaves its store in the loop, but carries it in a
 * phi too. The adjoint of that takes the shadow out and zeroes it in each iteration, where that of an update in
 * place only reads it. So each phi that mirrors the memory becomes a load again. */
#include "plugin/prepare/copy.h"

#include "access/reductions.h"
#include "ir/bridge.h"
#include "ir/control.h"
#include "ir/metadata.h"

#include <llvm-c/DebugInfo.h>

enum { LONGEST_WALK = 500 };

typedef struct {
    Arena *arena;
    FunctionAnalyses *flow;
    Value store;
    Map held_after; /* by block: what the walk has taken the memory to hold at its end */
    unsigned steps;
} Walk;

static bool holds_before(Walk *walk, Block block, Value value);

/* Whether the memory holds that value at the end of a block. */
static bool holds_after(Walk *walk, Block block, Value value) {
    Value address = accessed_pointer(walk->store);
    if (map_get(&walk->held_after, block))
        return map_get(&walk->held_after, block) == value;
    map_set(walk->arena, &walk->held_after, block, value);
    for (Value at = LLVMGetLastInstruction(block); at; at = LLVMGetPreviousInstruction(at)) {
        bool is_access = is_load_or_store(at) && is_plain_access(at);
        if (is_access && accessed_pointer(at) == address && value == moved_value(at))
            return true;
        if (++walk->steps > LONGEST_WALK || at == address || (at == value && !LLVMIsAPHINode(at)) ||
            (is_access ? LLVMIsAStoreInst(at) && bridge_may_overlap(walk->flow, at, walk->store)
                       : bridge_has_effects(at)))
            return false;
    }
    return holds_before(walk, block, value);
}

static bool holds_before(Walk *walk, Block block, Value value) {
    bool is_joined = LLVMIsAPHINode(value) && block_of(value) == block;
    Blocks before = predecessors_of(walk->arena, block);
    vec_each (from, &before)
        if (!holds_after(walk, *from, is_joined ? incoming_from(value, *from) : value))
            return false;
    return before.count > 0;
}

static bool stores_carried_sum(Value store) {
    Value sum = LLVMIsAStoreInst(store) ? LLVMIsAInstruction(operand(store, 0)) : NULL;
    for (unsigned i = 0; sum && is_plain_access(store) && i < operand_count(sum); i++)
        if (LLVMIsAPHINode(operand(sum, i)) &&
            reduction_step(sum, operand(sum, i)) >= REDUCTION_ORDERED_SUM)
            return true;
    return false;
}

static void find_mirrors(Arena *arena, FunctionAnalyses *flow, Value store, Value value,
                         Map *store_of) {
    Value address = LLVMIsAInstruction(accessed_pointer(store));
    each_use (use, value) {
        Value phi = LLVMIsAPHINode(LLVMGetUser(use));
        if (!phi || map_get(store_of, phi) ||
            (address && (block_of(address) == block_of(phi) ||
                         !bridge_dominates(flow, block_of(address), block_of(phi)))) ||
            !holds_before(&(Walk){.arena = arena, .flow = flow, .store = store}, block_of(phi),
                          phi))
            continue;
        map_set(arena, store_of, phi, store);
        find_mirrors(arena, flow, store, phi, store_of);
    }
}

void return_sums_to_memory(Unit *unit, Value function) {
    FunctionAnalyses *flow = analyses_create(function);
    Map store_of = {0}; /* by phi */
    each_instruction (store, function)
        if (stores_carried_sum(store) && bridge_loop_header(flow, block_of(store)))
            find_mirrors(unit->arena, flow, store, operand(store, 0), &store_of);
    analyses_dispose(flow);
    Values phis = {0};
    each_instruction (phi, function)
        if (map_get(&store_of, phi))
            vec_push(unit->arena, &phis, phi);
    vec_each (phi, &phis) {
        Value store = map_get(&store_of, *phi);
        position_before(unit->builder, first_non_phi(block_of(*phi)));
        Value load = LLVMBuildLoad2(unit->builder, LLVMTypeOf(*phi), accessed_pointer(store), "");
        LLVMSetAlignment(load, LLVMGetAlignment(store));
        LLVMInstructionSetDebugLoc(load, LLVMInstructionGetDebugLoc(store));
        Value tag = metadata_of(store, "tbaa");
        set_metadata(load, "tbaa", tag ? LLVMValueAsMetadata(tag) : NULL);
        replace_instruction(*phi, load);
    }
    if (phis.count)
        run_passes(function, "adce");
}
