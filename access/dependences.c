/* Three tests, each dearer than the one before. Alias analysis tells objects apart. Remainders tell the members
 * of an array of structs apart, whatever the indices are. Otherwise each access must have an interval that
 * holds all it touches during the loop, and run time compares those.
 *
 * An interval grows from the inside out: each loop moves its two ends in even steps, so it takes their
 * extremes. It may hold more than is touched, as under a condition or in a triangle. */
#include "access/dependences.h"

#include "access/reductions.h"
#include "rules/symbol.h"

enum { MOST_CHECKS = 256 };

Touch touch_of(Value load_or_store) {
    return (Touch){load_or_store, accessed_pointer(load_or_store),
                   LLVMIsAStoreInst(load_or_store) != NULL};
}

/* What these write is the tape's own, or LLVM's. */
static bool keeps_to_itself(Value call) {
    return calls_function(call,
                          "__ad_tape_allocate __ad_tape_mark __ad_tape_rewind __ad_check_shadow "
                          "llvm.experimental.noalias.scope.decl llvm.assume");
}

bool add_touches(Arena *arena, Value instruction, Touches *touches) {
    if (is_load_or_store(instruction)) {
        vec_push(arena, touches, touch_of(instruction));
        return is_plain_access(instruction);
    }
    if (!LLVMIsAMemIntrinsic(instruction))
        return !bridge_has_effects(instruction) || keeps_to_itself(instruction);
    vec_push(arena, touches, (Touch){instruction, operand(instruction, 0), true});
    if (!LLVMIsAMemSetInst(instruction))
        vec_push(arena, touches, (Touch){instruction, operand(instruction, 1), false});
    return LLVMIsNull(operand(instruction, 3));
}

/* Another store between the two might hit the same place, and be lost. */
Value freely_updated_by(FunctionAnalyses *flow, Value store) {
    Value load = updated_by(store, REDUCTION_FREE_SUM);
    for (Value at = load; load && at != store; at = LLVMGetNextInstruction(at))
        if (!LLVMIsALoadInst(at) && bridge_has_effects(at) &&
            (!LLVMIsAStoreInst(at) || bridge_may_overlap(flow, at, store)))
            return NULL;
    return load;
}

static bool are_other_members(FunctionAnalyses *flow, Block header, Touch a, Touch b) {
    Scev addresses[] = {scev_of(flow, a.pointer), scev_of(flow, b.pointer)};
    Scev base = scev_base(flow, addresses[0]);
    if (!is_load_or_store(a.instruction) || !is_load_or_store(b.instruction) ||
        base != scev_base(flow, addresses[1]) || !scev_is_invariant(flow, base, header))
        return false;
    int64_t residues[2], modulus = 0;
    for (unsigned i = 0; i < 2; i++)
        modulus =
            gcd(modulus, scev_modulus(flow, scev_minus(flow, addresses[i], base), &residues[i]));
    int64_t ahead = residues[1] - residues[0];
    return (modulus ? modulo(ahead, modulus) : ahead) >= accessed_bytes(a.instruction)
               ? !modulus || modulo(-ahead, modulus) >= accessed_bytes(b.instruction)
               : !modulus && -ahead >= accessed_bytes(b.instruction);
}

bool may_meet(FunctionAnalyses *flow, Block header, Touch a, Touch b) {
    return bridge_may_ever_overlap(flow, header, a.instruction, a.pointer, b.instruction,
                                   b.pointer) &&
           !are_other_members(flow, header, a, b);
}

StreamOrder order_in_stream(FunctionAnalyses *flow, Value store, Value load) {
    Block header = bridge_loop_header(flow, block_of(load));
    AddRec written = scev_add_rec(flow, scev_of(flow, operand(store, 1)), header);
    AddRec read = scev_add_rec(flow, scev_of(flow, operand(load, 0)), header);
    int64_t step = 0, ahead = 0, loaded = accessed_bytes(load), stored = accessed_bytes(store);
    if (written.step != read.step || !scev_is_number(read.step, &step) || !step ||
        !scev_is_number(scev_minus(flow, written.start, read.start), &ahead))
        return IN_OTHER_STREAMS;
    if (step > 0 ? ahead + stored > step : ahead < loaded + step)
        return STORE_COMES_ITERATIONS_BEFORE;
    bool is_first = block_of(load) == block_of(store)
                        ? bridge_comes_before(load, store)
                        : bridge_dominates(flow, block_of(load), block_of(store));
    return is_first || ahead >= loaded || -ahead >= stored ? LOAD_COMES_FIRST : STORE_COMES_FIRST;
}

static Scev extreme_in(FunctionAnalyses *flow, Block header, Scev term, bool is_high) {
    AddRec moving = scev_add_rec(flow, term, header);
    Scev zero = scev_of_number(flow, 0);
    Block latch = bridge_latch(flow, header);
    int64_t step = 0;
    bool is_known = scev_is_number(moving.step, &step);
    if (is_known && (is_high ? step <= 0 : step >= 0))
        return moving.start;
    Scev count = latch ? scev_of_iterations(flow, latch) : NULL;
    Scev way = scev_times(flow, moving.step, scev_minus(flow, count, scev_of_number(flow, 1)));
    return scev_plus(flow, moving.start,
                     is_known ? way : (is_high ? scev_greatest : scev_least)(flow, way, zero));
}

/* In one iteration of the loop. */
static ScevInterval interval_within(FunctionAnalyses *flow, Block header, Touch touch) {
    Value access = touch.instruction;
    Scev low = scev_as_integer(flow, scev_of(flow, touch.pointer));
    Scev high = scev_plus(flow, low,
                          is_load_or_store(access) ? scev_of_number(flow, accessed_bytes(access))
                                                   : scev_of(flow, operand(access, 2)));
    for (Block loop = bridge_loop_header(flow, block_of(access)); loop != header;
         loop = bridge_outer_header(flow, loop)) {
        low = extreme_in(flow, loop, low, false);
        high = extreme_in(flow, loop, high, true);
    }
    return (ScevInterval){low, high};
}

static ScevInterval interval_during(FunctionAnalyses *flow, Block header, Touch touch) {
    ScevInterval once = interval_within(flow, header, touch);
    return (ScevInterval){extreme_in(flow, header, once.low, false),
                          extreme_in(flow, header, once.high, true)};
}

static bool assume_gap(Proviso *proviso, Gaps gaps) {
    FunctionAnalyses *flow = proviso->flow;
    vec_each (known, &proviso->checks)
        if (known->below == gaps.below && known->above == gaps.above)
            return true;
    if (proviso->checks.count == MOST_CHECKS ||
        !scev_can_be_built(flow, gaps.below, proviso->header) ||
        !scev_can_be_built(flow, gaps.above, proviso->header) ||
        (scev_seems_negative(flow, gaps.below) && scev_seems_negative(flow, gaps.above)))
        return false;
    vec_push(proviso->arena, &proviso->checks, gaps);
    return true;
}

bool assume_apart(Proviso *proviso, Touch a, Touch b) {
    FunctionAnalyses *flow = proviso->flow;
    return !may_meet(flow, proviso->header, a, b) ||
           assume_gap(proviso, gaps_between(flow, interval_during(flow, proviso->header, a),
                                            interval_during(flow, proviso->header, b)));
}

/* Both must stay in a row that is no longer than its step. */
bool assume_apart_between_iterations(Proviso *proviso, Touch a, Touch b) {
    FunctionAnalyses *flow = proviso->flow;
    if (scev_of(flow, a.pointer) != scev_of(flow, b.pointer) || !is_load_or_store(a.instruction) ||
        !is_load_or_store(b.instruction) || block_of(a.instruction) != block_of(b.instruction) ||
        accessed_bytes(a.instruction) != accessed_bytes(b.instruction))
        return assume_apart(proviso, a, b);
    ScevInterval row = interval_within(flow, proviso->header, a);
    Scev step = scev_add_rec(flow, row.low, proviso->header).step;
    return assume_gap(proviso, gaps_between(flow, row,
                                            (ScevInterval){scev_plus(flow, row.low, step),
                                                           scev_plus(flow, row.high, step)}));
}

Value build_proviso(Builder builder, const Proviso *proviso) {
    Value all = constant_true(context_of(LLVMGetFirstInstruction(proviso->header)));
    vec_each (gaps, &proviso->checks) {
        Value are_apart = build_gap_exists(builder, proviso->flow, proviso->header, *gaps);
        all = LLVMBuildAnd(builder, all, LLVMBuildFreeze(builder, are_apart, ""), "");
    }
    return all;
}

void promise_apart(Arena *arena, Builder builder, const Values *lists, unsigned count) {
    Context context = builder_context(builder);
    LLVMMetadataRef *scopes = arena_array(arena, LLVMMetadataRef, count);
    bridge_new_alias_scopes(context, scopes, count);
    for (unsigned i = 0; i < count; i++) {
        LLVMMetadataRef scope = scopes[i];
        scopes[i] = scopes[0];
        scopes[0] = scope;
        LLVMMetadataRef own = LLVMMDNodeInContext2(context, scopes, 1);
        LLVMMetadataRef others = LLVMMDNodeInContext2(context, scopes + 1, count - 1);
        declare_scope(builder, own);
        vec_each (access, &lists[i])
            bridge_add_alias_scopes(*access, own, others);
    }
}
