/* Each store and each floating phi of the innermost loop must end a sum. That is traced back, through additions,
 * to its *seed*: the phi itself, or a load from where the store goes. The core then grows by each loop around
 * it that only computes addresses, loads factors and passes the sums on. */
#include "access/contractions.h"

#include "access/dependences.h"
#include "access/reductions.h"
#include "rules/operators.h"
#include "rules/symbol.h"

enum { LONGEST_BODY = 1200, MOST_SUMMANDS = 64 };

typedef struct {
    Arena *arena;
    FunctionAnalyses *flow;
    Core *core;
    Block block;
    Set seeds;
    unsigned summands;
} Search;

static bool is_inside(const Search *search, Value value) {
    return LLVMIsAInstruction(value) && block_of(value) == search->block;
}

static Value without_splat(Value value) {
    Value first =
        LLVMIsAShuffleVectorInst(value) ? LLVMIsAInsertElementInst(operand(value, 0)) : NULL;
    for (unsigned i = 0; first && i < LLVMGetNumMaskElements(value); i++)
        if (LLVMGetMaskValue(value, i))
            return value;
    return first && LLVMIsNull(operand(first, 2)) ? operand(first, 1) : value;
}

static Value bare_factor(Summand *summand, Value factor) {
    for (factor = without_splat(factor); opcode_of(factor) == LLVMFNeg;
         factor = without_splat(operand(factor, 0)))
        summand->is_negated = !summand->is_negated;
    return factor;
}

static bool multiplies(const Search *search, Value value) {
    return is_inside(search, value) && (opcode_of(value) == LLVMFMul || is_product(value));
}

static unsigned loop_depth(FunctionAnalyses *flow, Value value) {
    unsigned depth = 0;
    for (Block loop = LLVMIsAInstruction(value) ? bridge_loop_header(flow, block_of(value)) : NULL;
         loop; loop = bridge_outer_header(flow, loop))
        depth++;
    return depth;
}

/* Of three factors, the scale is the one that changes least often. An ordered sum keeps its parentheses. */
static void split_off_scale(const Search *search, Summand *summand, unsigned inner,
                            bool is_ordered) {
    Value product = summand->factors[inner];
    Value three[] = {bare_factor(summand, operand(product, 0)),
                     bare_factor(summand, operand(product, 1)), summand->factors[!inner]};
    unsigned scale = 0;
    for (unsigned i = 1; i < (is_ordered ? 2 : 3); i++)
        if (loop_depth(search->flow, three[i]) < loop_depth(search->flow, three[scale]))
            scale = i;
    summand->scale = three[scale];
    summand->factors[0] = three[scale == 0];
    summand->factors[1] = three[scale == 2 ? 1 : 2];
    summand->is_guarded |= is_guarded_product(product);
}

static bool add_summand(Search *search, Accumulation *sum, Summand summand) {
    for (unsigned i = 0; i < 2; i++)
        summand.factors[i] = bare_factor(&summand, summand.factors[i]);
    unsigned inner = multiplies(search, summand.factors[1]);
    if (multiplies(search, summand.factors[inner]))
        split_off_scale(search, &summand, inner, sum->is_ordered);
    for (unsigned i = 0; i < 2; i++)
        if (is_inside(search, summand.factors[i]) && !LLVMIsALoadInst(summand.factors[i]))
            return false;
    vec_push(search->arena, &sum->summands, summand);
    return ++search->summands <= MOST_SUMMANDS && !(sum->is_ordered && summand.is_guarded) &&
           !(summand.scale && is_vector(LLVMTypeOf(summand.scale)));
}

static bool is_seed(const Search *search, const Accumulation *sum, Value value) {
    if (!sum->store)
        return value == sum->start;
    return is_inside(search, value) && LLVMIsALoadInst(value) &&
           scev_of(search->flow, operand(value, 0)) ==
               scev_of(search->flow, operand(sum->store, 1));
}

/* A sum that keeps its order must be a chain of multiply-adds, since those are what the runtime rounds alike. */
static bool trace_sum(Search *search, Accumulation *sum, Value value, bool is_negated) {
    if (is_seed(search, sum, value)) {
        bool is_first = !sum->load;
        sum->load = value;
        return is_first && !is_negated && set_add(search->arena, &search->seeds, value);
    }
    LLVMOpcode opcode = opcode_of(value);
    bool is_own = is_inside(search, value);
    Summand product = {.is_negated = is_negated};
    if (is_own && calls_function(value, "llvm.fmuladd")) {
        product.factors[0] = operand(value, 0);
        product.factors[1] = operand(value, 1);
        return is_ordered_addition(value) == sum->is_ordered &&
               trace_sum(search, sum, operand(value, 2), is_negated) &&
               add_summand(search, sum, product);
    }
    if (sum->is_ordered)
        return false;
    if (is_own && opcode == LLVMFNeg)
        return trace_sum(search, sum, operand(value, 0), !is_negated);
    if (is_own && (opcode == LLVMFAdd || opcode == LLVMFSub))
        return !is_ordered_addition(value) &&
               trace_sum(search, sum, operand(value, 0), is_negated) &&
               trace_sum(search, sum, operand(value, 1), is_negated != (opcode == LLVMFSub));
    product.is_guarded = is_own && is_guarded_product(value);
    bool has_factors = multiplies(search, value);
    product.factors[0] = has_factors ? operand(value, 0) : value;
    product.factors[1] =
        has_factors ? operand(value, 1) : LLVMConstReal(scalar_type(LLVMTypeOf(value)), 1);
    return add_summand(search, sum, product);
}

static bool is_undisturbed(const Search *search, const Accumulation *sum) {
    for (Value at = sum->load; at != sum->store; at = LLVMGetNextInstruction(at))
        if (LLVMIsAStoreInst(at) && bridge_may_overlap(search->flow, at, sum->store))
            return false;
    return true;
}

/* What has just been stored where a sum stays throughout the loop, or null. A loop before may be bypassed. */
static Value stored_before(const Search *search, Value store) {
    Scev address = scev_of(search->flow, operand(store, 1));
    Blocks before = {&search->core->loops.at[0].preheader, 1, 1};
    if (!scev_can_be_built(search->flow, address, search->block))
        return NULL;
    Block around = bridge_loop_header(search->flow, before.at[0]);
    for (; before.count == 1 && bridge_loop_header(search->flow, before.at[0]) == around;
         before = predecessors_of(search->arena, before.at[0]))
        for (Value at = LLVMGetLastInstruction(before.at[0]); at;
             at = LLVMGetPreviousInstruction(at))
            if (!LLVMIsALoadInst(at) && bridge_has_effects(at))
                return LLVMIsAStoreInst(at) && scev_of(search->flow, operand(at, 1)) == address &&
                               LLVMTypeOf(operand(at, 0)) == search->core->type
                           ? operand(at, 0)
                           : NULL;
    return NULL;
}

static bool add_accumulation(Search *search, Value end) {
    Core *core = search->core;
    Value store = LLVMIsAStoreInst(end);
    Value last = store ? operand(store, 0) : incoming_from(end, search->block);
    Accumulation sum = {
        .store = store, .start = store ? NULL : end, .is_ordered = is_ordered_addition(last)};
    core->type = core->type ? core->type : LLVMTypeOf(last);
    LLVMTypeKind kind = LLVMGetTypeKind(scalar_type(core->type));
    if (LLVMTypeOf(last) != core->type ||
        (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind) ||
        !trace_sum(search, &sum, last, false) || !sum.load || !sum.summands.count ||
        (store && !is_undisturbed(search, &sum)))
        return false;
    sum.load = store ? sum.load : NULL;
    sum.start =
        store ? stored_before(search, store) : incoming_from(end, core->loops.at[0].preheader);
    sum.result = sum.start ? last : NULL;
    vec_push(search->arena, &core->sums, sum);
    return true;
}

static bool only_reads(Value instruction) {
    return LLVMIsALoadInst(instruction) ? is_plain_access(instruction)
                                        : !bridge_has_effects(instruction);
}

static bool leaves_only_sums(FunctionAnalyses *flow, const Core *core, const CountedLoop *loop) {
    each_instruction_in (phi, loop->exit) {
        Value value = LLVMIsAPHINode(phi) ? incoming_from(phi, loop->latch) : NULL;
        bool is_known = !value || !is_defined_in(flow, loop, value);
        vec_each (sum, &core->sums)
            is_known |= sum->result == value;
        if (!is_known)
            return false;
    }
    return true;
}

/* Looks through the phis that join the way through the inner loop with those around it. */
static Value after_loop(FunctionAnalyses *flow, const CountedLoop *inner, Value value) {
    while (LLVMIsAPHINode(value) && !is_defined_in(flow, inner, value)) {
        unsigned i = 0;
        while (i < LLVMCountIncoming(value) &&
               !bridge_dominates(flow, inner->header, LLVMGetIncomingBlock(value, i)))
            i++;
        if (i == LLVMCountIncoming(value) ||
            bridge_loop_header(flow, block_of(value)) == block_of(value))
            break;
        value = operand(value, i);
    }
    return value;
}

static bool is_guard(const Conditions *guards, Value branch) {
    bool found = LLVMGetNumSuccessors(branch) == 1;
    vec_each (guard, guards)
        found |= LLVMIsABranchInst(branch) && guard->test == operand(branch, 0);
    return found;
}

static bool moves_evenly(FunctionAnalyses *flow, const Core *core, Value access) {
    Scev address = is_load_or_store(access) ? scev_of(flow, accessed_pointer(access)) : NULL;
    vec_each (loop, &core->loops) {
        AddRec moving = scev_add_rec(flow, address, loop->header);
        if (!scev_is_invariant(flow, moving.step, vec_last(&core->loops).header) ||
            !scev_is_invariant(flow, loop->iterations, vec_last(&core->loops).header))
            return false;
        address = moving.start;
    }
    return true;
}

static bool is_rectangular(FunctionAnalyses *flow, const Core *core) {
    const CountedLoop *top = &vec_last(&core->loops);
    vec_each (guard, &core->guards)
        if (is_defined_in(flow, top, guard->test))
            return false;
    vec_each (sum, &core->sums) {
        if (sum->store && !moves_evenly(flow, core, sum->store))
            return false;
        vec_each (summand, &sum->summands) {
            if (summand->scale && is_defined_in(flow, top, summand->scale))
                return false;
            for (unsigned i = 0; i < 2; i++)
                if (is_defined_in(flow, top, summand->factors[i]) &&
                    !moves_evenly(flow, core, summand->factors[i]))
                    return false;
        }
    }
    return leaves_only_sums(flow, core, top);
}

/* Changes a copy, whose arrays only grow or are new. */
static bool grow(Arena *arena, FunctionAnalyses *flow, Core *core) {
    CountedLoop inner = vec_last(&core->loops), outer;
    if (core->loops.count == DEEPEST_CORE ||
        !find_counted_loop(arena, flow, bridge_outer_header(flow, inner.header), &outer) ||
        !add_guards(arena, flow, &outer, inner.preheader, &core->guards))
        return false;
    Core smaller = *core;
    Set passed = {0};
    core->sums.count = core->sums.capacity = 0;
    core->sums.at = NULL;
    vec_each (old, &smaller.sums) {
        Accumulation sum = *old;
        if (sum.start) {
            Value phi = LLVMIsAPHINode(sum.start);
            if (sum.store || !phi || block_of(phi) != outer.header ||
                !set_add(arena, &passed, phi) ||
                after_loop(flow, &inner, incoming_from(phi, outer.latch)) != sum.result)
                return false;
            sum.start = incoming_from(phi, outer.preheader);
            sum.result = incoming_from(phi, outer.latch);
        }
        vec_push(arena, &core->sums, sum);
    }
    vec_each (block, &outer.blocks) {
        if (bridge_loop_contains(flow, inner.header, *block))
            continue;
        if (bridge_loop_header(flow, *block) != outer.header ||
            (*block != outer.latch &&
             !is_guard(&core->guards, LLVMGetBasicBlockTerminator(*block))))
            return false;
        each_instruction_in (instruction, *block)
            if (!only_reads(instruction))
                return false;
    }
    vec_push(arena, &core->loops, outer);
    return is_rectangular(flow, core);
}

bool find_core(Arena *arena, FunctionAnalyses *flow, Block innermost, Core *core) {
    CountedLoop loop;
    *core = (Core){0};
    if (!find_counted_loop(arena, flow, innermost, &loop) || loop.blocks.count != 1)
        return false;
    vec_push(arena, &core->loops, loop);
    Search search = {.arena = arena, .flow = flow, .core = core, .block = innermost};
    unsigned length = 0;
    each_instruction_in (instruction, innermost) {
        bool ends_sum = LLVMIsAStoreInst(instruction) ||
                        (LLVMIsAPHINode(instruction) && is_floating(LLVMTypeOf(instruction)));
        if (++length > LONGEST_BODY ||
            (is_load_or_store(instruction) && !is_plain_access(instruction)) ||
            !(ends_sum ? add_accumulation(&search, instruction) : only_reads(instruction)))
            return false;
    }
    if (!core->sums.count || !is_rectangular(flow, core))
        return false;
    for (Core larger = *core; grow(arena, flow, &larger);)
        *core = larger;
    return true;
}
