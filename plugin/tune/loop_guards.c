/* A loop that is to be vectorised has no room for a test of each iteration, so it sheds the guards of its
 * products as a whole. If it only reads, it runs without them, and again with them if a NaN comes out. Any other
 * loop is versioned: a guard against a factor that stays the same is idle if that factor is finite,
 * and one that acts where it is zero is idle if it is not. */
#include "plugin/tune/tune.h"

#include "ir/metadata.h"
#include "plugin/tune/scalar_loops.h"
#include "plugin/tune/speculate.h"
#include "rules/operators.h"

typedef struct {
    Unit *unit;
    Block block, preheader, exit;
    Values products;
} GuardedLoop;

static bool is_inside(const GuardedLoop *loop, Value value) {
    return LLVMIsAInstruction(value) && block_of(value) == loop->block;
}

/* The phis of the exit that the products reach. None if the loop cannot run again, or could hide a NaN. */
static Values find_results(const GuardedLoop *loop) {
    Arena *arena = loop->unit->arena;
    Values pending = {0}, results = {0};
    Set seen = {0};
    each_instruction_in (instruction, loop->block)
        if (LLVMIsALoadInst(instruction) ? !is_plain_access(instruction)
                                         : bridge_has_effects(instruction))
            return results;
    vec_each (product, &loop->products)
        vec_push(arena, &pending, *product);
    while (pending.count) {
        Value value = vec_pop(&pending);
        if (!set_add(arena, &seen, value))
            continue;
        if (!LLVMIsAPHINode(value) && !passes_nan(value))
            return (Values){0};
        if (!is_inside(loop, value))
            vec_push(arena, &results, value);
        else
            each_use (use, value)
                vec_push(arena, &pending, LLVMGetUser(use));
    }
    return results;
}

/* The copy is entered from the loop's exit, and leaves for `rest`. */
static Block copy_loop(const GuardedLoop *loop, Block rest, Map *copies) {
    Unit *unit = loop->unit;
    Block again =
        LLVMAppendBasicBlockInContext(unit->context, LLVMGetBasicBlockParent(rest), "guarded");
    LLVMPositionBuilderAtEnd(unit->builder, again);
    each_instruction_in (instruction, loop->block)
        if (LLVMIsAPHINode(instruction))
            map_set(unit->arena, copies, instruction,
                    LLVMBuildPhi(unit->builder, LLVMTypeOf(instruction), ""));
        else
            build_copy(unit->arena, unit->builder, instruction, copies);
    each_instruction_in (phi, loop->block)
        if (LLVMIsAPHINode(phi))
            LLVMAddIncoming(copy_or_original(copies, phi),
                            (Value[]){incoming_from(phi, loop->preheader),
                                      copy_or_original(copies, incoming_from(phi, loop->block))},
                            (Block[]){loop->exit, again}, 2);
    Value branch = LLVMGetBasicBlockTerminator(again);
    for (unsigned i = 0; i < 2; i++)
        LLVMSetSuccessor(branch, i, LLVMGetSuccessor(branch, i) == loop->block ? again : rest);
    keep_loop_small(branch);
    return again;
}

static void rerun_on_nan(const GuardedLoop *loop, Values results) {
    Builder builder = loop->unit->builder;
    Map copies = {0};
    position_before(builder, LLVMGetBasicBlockTerminator(loop->block));
    Block rest = bridge_split_before(first_non_phi(loop->exit)),
          again = copy_loop(loop, rest, &copies);
    vec_each (result, &results) {
        LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(rest));
        Value merged = LLVMBuildPhi(builder, LLVMTypeOf(*result), "");
        LLVMReplaceAllUsesWith(*result, merged);
        LLVMAddIncoming(merged, (Value[]){*result, copy_or_original(&copies, operand(*result, 0))},
                        (Block[]){loop->exit, again}, 2);
    }
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop->exit));
    LLVMPositionBuilderAtEnd(builder, loop->exit);
    weigh_branch(LLVMBuildCondBr(builder, build_any_nan(loop->unit, results), again, rest), 1,
                 USUAL_WEIGHT);
    vec_each (product, &loop->products)
        drop_guard(builder, *product);
}

/* The operand as a value from before the loop, which may stand in each lane; or null. */
static Value steady_factor(const GuardedLoop *loop, Value product, unsigned index) {
    Value factor = operand(product, index);
    if (LLVMIsAShuffleVectorInst(factor) && LLVMIsAPoisonValue(operand(factor, 1)) &&
        LLVMIsAInsertElementInst(operand(factor, 0)) &&
        LLVMIsAPoisonValue(operand(operand(factor, 0), 0)))
        factor = operand(operand(factor, 0), 1);
    return is_inside(loop, factor) ? NULL : factor;
}

typedef struct {
    Values finite, nonzero;
} Assumptions;

/* Makes the guard against that operand idle, if it can. Zeros are common, so they are ruled out only where the
 * other version has vectors too. */
static bool assume_idle(const GuardedLoop *loop, Assumptions *all, Value product, unsigned index) {
    Value own = steady_factor(loop, product, index), other = steady_factor(loop, product, !index);
    if (!guards_against(product, index) || !(own || (other && is_vector(LLVMTypeOf(product)))))
        return false;
    add_once(loop->unit->arena, own ? &all->finite : &all->nonzero, own ? own : other);
    return true;
}

static void version_on_factors(const GuardedLoop *loop) {
    Builder builder = loop->unit->builder;
    Assumptions all = {0};
    vec_each (product, &loop->products)
        for (unsigned i = 0; i < 2; i++)
            assume_idle(loop, &all, *product, i);
    if (!all.finite.count && !all.nonzero.count)
        return;
    position_before(builder, LLVMGetBasicBlockTerminator(loop->preheader));
    vec_each (factor, &all.finite)
        *factor = LLVMBuildFSub(builder, *factor, *factor, "");
    Value fails = build_any_nan(loop->unit, all.finite);
    vec_each (factor, &all.nonzero) {
        Value are_zero =
            LLVMBuildFCmp(builder, LLVMRealOEQ, *factor, LLVMConstNull(LLVMTypeOf(*factor)), "");
        fails = LLVMBuildOr(builder, build_any(builder, are_zero), fails, "");
    }
    Value holds = LLVMBuildFreeze(builder, LLVMBuildNot(builder, fails, ""), "");
    bridge_add_fallback_loop(loop->block, holds, keep_loop_small);
    weigh_branch(LLVMGetBasicBlockTerminator(block_of(holds)), 16, 1);
    /* Users first, since a product may fold into a value of which nothing is assumed. */
    vec_each_reversed (product, &loop->products)
        relax_guard(builder, *product, assume_idle(loop, &all, *product, 0),
                    assume_idle(loop, &all, *product, 1));
}

void shed_loop_guards(Unit *unit, Value function) {
    if (!honours_nans(function))
        return;
    Blocks blocks = loops_of_one_block(unit->arena, function);
    VEC(GuardedLoop) loops = {0};
    FunctionAnalyses *flow = analyses_create(function);
    Set scalar = find_scalar_loops(unit->arena, flow, function);
    vec_each (block, &blocks) {
        Value branch = LLVMGetBasicBlockTerminator(*block);
        GuardedLoop loop = {unit,
                            *block,
                            bridge_preheader(flow, *block),
                            LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == *block),
                            {0}};
        each_instruction_in (instruction, *block)
            if (is_guarded_product(instruction))
                vec_push(unit->arena, &loop.products, instruction);
        if (loop.products.count && loop.preheader &&
            predecessors_of(unit->arena, loop.exit).count == 1)
            vec_push(unit->arena, &loops, loop);
    }
    analyses_dispose(flow);
    vec_each (loop, &loops) {
        /* It may have been the exit of an earlier loop, which is split by now. */
        Blocks before = predecessors_of(unit->arena, loop->block);
        loop->preheader = before.at[before.at[0] == loop->block];
        Values results = find_results(loop);
        if (results.count)
            rerun_on_nan(loop, results);
        else if (!set_has(&scalar, loop->block) || is_vector(LLVMTypeOf(loop->products.at[0])))
            version_on_factors(loop);
    }
}
